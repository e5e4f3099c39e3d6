# Each target sets up what it needs. The work is done in scripts/.
PYTHON ?= python3
export DATA TARGET INPUTS PROFILE

.PHONY: help demo test zip install bench screenshots translation

help:
	@echo 'make demo         Fit the sample, or DATA=file TARGET=field INPUTS=a,b,c, and open QGIS'
	@echo 'make test         Run the linter, the type checker and the tests; LEGS= chooses among them'
	@echo 'make zip          Write dist/spatial_whatif-VERSION.zip for "Install from ZIP"'
	@echo 'make install      Put the plugin into your QGIS profile, or into PROFILE=folder'
	@echo 'make bench        Run the benchmarks beside the peers; BENCH= chooses among them'
	@echo 'make screenshots  Redraw docs/images'
	@echo 'make translation  Start or update the translation into LOCALE=de'

demo zip install screenshots:
	@$(PYTHON) -m scripts $@

test:
	@$(PYTHON) -m scripts test $(LEGS)

translation:
	@$(PYTHON) -m scripts translation $(LOCALE)

bench:
	@$(PYTHON) -m scripts bench $(BENCH)
