# Each target is one or more sessions of noxfile.py, and sets up what it needs.
PYTHON ?= python3
NOX = build/nox/bin/python -m nox
# Two legs run at once. A single leg shows its output as it comes.
AT_ONCE = $(if $(filter 1,$(words $(LEGS))),1,2)
export DATA TARGET INPUTS PROFILE LOCALE

.PHONY: help demo quick test zip install bench screenshots translation

help:
	@echo 'make demo         Fit the sample, or DATA=file TARGET=field INPUTS=a,b,c, and open QGIS'
	@echo 'make quick        Run the linters and the quick tests, in about a minute'
	@echo 'make test         Run the linters and all the tests; LEGS= chooses among them'
	@echo 'make zip          Write dist/spatial_whatif-VERSION.zip for "Install from ZIP"'
	@echo 'make install      Put the plugin into your QGIS profile, or into PROFILE=folder'
	@echo 'make bench        Run the benchmarks beside the peers; BENCH= chooses among them'
	@echo 'make screenshots  Redraw docs/images'
	@echo 'make translation  Start or update the translation into LOCALE=de'

demo zip install screenshots translation: build/nox/ready
	@$(NOX) --sessions $@

quick: build/nox/ready
	@NOX_PARALLEL=2 $(NOX) --sessions lint quick

test: build/nox/ready
	@NOX_PARALLEL=$(AT_ONCE) $(NOX) $(if $(LEGS),--sessions $(LEGS))

bench: build/nox/ready
	@$(NOX) --sessions bench -- $(BENCH)

# Debian ships Python's venv module apart.
build/nox/ready: scripts/requirements.txt
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || \
		$(PYTHON) -c 'from scripts.machine import apt_install; apt_install("python3-venv")'
	$(PYTHON) -m venv --clear build/nox
	build/nox/bin/python -m pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@
