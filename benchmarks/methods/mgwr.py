"""Multiscale geographically weighted regression. mgwr cannot predict new rows with it."""

from mgwr.gwr import MGWR
from mgwr.sel_bw import Sel_BW

from ..layers import Layer
from .estimates import Derivatives, from_standard_errors


def derivatives(layer: Layer) -> Derivatives:
    scaled = layer.standardised(layer)
    data = (scaled.places, scaled.target[:, None], scaled.inputs)
    selector = Sel_BW(*data, multi=True, n_jobs=1)  # one job is its fastest
    selector.search(max_iter_multi=40)
    fitted = MGWR(*data, selector, n_jobs=1).fit()
    return from_standard_errors(layer, fitted.params[:, 1:], fitted.bse[:, 1:])
