"""What a program needs to read its own tables as the engine would, and hand them over."""

from .analysis.spillover import NEAR
from .data.boundaries import assigned
from .data.cells import is_ambiguous, is_blank
from .data.cells import name as cell_name
from .data.findings import FINDINGS, NO_ANSWERS, Answers, Findings, keeping
from .data.groups import BLANK
from .data.headers import GLANCE, find_header, is_number, notes_below, unnamed
from .data.limits import MAX_ROWS, require_size
from .data.mapped.earth import in_space
from .data.mapped.features import Features
from .data.mapped.recipes import OfFeatures, Recipe, Sampled
from .data.names import describe_stand_ins, stand_ins
from .data.stacking import layout_of, time_in, unused, without_time
from .data.table import listed, require_fields
from .data.times import periods, texts_of
from .data.training import LeftOut
from .data.world import full_turn, is_cut
from .runtime.threads import in_threads
