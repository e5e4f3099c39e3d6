"""An expression's value for each feature. A name that QGIS would read as NULL is an error."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from qgis import core
from qgis.core import (
    Qgis,
    QgsExpression,
    QgsExpressionContext,
    QgsExpressionNode,
    QgsFeature,
    QgsFields,
    QgsProject,
    QgsVectorLayer,
)
from qgis.PyQt import sip

from ...mixexp import InputError
from ...mixexp.readers import require_fields
from ..translation import tr
from .values import plain

THIS_LAYER = ("var('layer')", "var('layer_id')", "var('layer_name')")
THIS_FEATURE = ("var('feature')", "$currentfeature")
LOOPS = ("array_foreach", "array_filter")
OPERANDS = ("operand", "opLeft", "opRight", "node", "lowerBound", "higherBound", "elseExp")


@dataclass(frozen=True)
class Names:
    """Those that have a meaning in one part of an expression. None where that cannot be known."""

    fields: QgsFields | None
    variables: frozenset[str] | None

    def plus(self, *variables: str) -> Names:
        return self if self.variables is None else Names(self.fields, self.variables | {*variables})


class Expressions:
    """Make it on the main thread, with a `context` that ends in the layer's scope."""

    def __init__(self, fields: QgsFields, context: QgsExpressionContext) -> None:
        self._context = QgsExpressionContext(context)
        self._context.setFields(fields)
        self._context.clearCachedValues()  # aggregates, from an earlier step of a model
        unlisted = ("feature", "id", "geometry") if Qgis.QGIS_VERSION_INT >= 32800 else ()
        self._names = Names(fields, frozenset([*context.variableNames(), *unlisted]))
        project = QgsProject.instance()
        relations = project.relationManager().relations().values()
        named = [(each, each) for each in project.mapLayers().values()]
        named += [(each, each.referencingLayer()) for each in relations]
        self._others = {
            key: (other.fields(), other.customProperty("variableNames") or [])
            for thing, other in reversed(named)
            if isinstance(other, QgsVectorLayer)
            for key in (thing.id(), thing.name())
        }

    def matching(self, features: Sequence[QgsFeature], text: str) -> list[bool]:
        # In QGIS's own idea of true.
        return [value == 1 for value in self._values(features, text, "CASE WHEN {}\nTHEN 1 END")]

    def numbers(self, features: Sequence[QgsFeature], text: str) -> list[float | None]:
        return list(map(plain, self._values(features, text, "to_real({}\n)")))

    def _values(self, features: Sequence[QgsFeature], text: str, form: str) -> list[Any]:
        try:
            return list(self._evaluate(features, text, form))
        except InputError as error:
            problem = str(error).strip()
        raise InputError(
            tr("The expression {text} does not work: {problem}").format(text=text, problem=problem)
        )

    def _evaluate(self, features: Sequence[QgsFeature], text: str, form: str) -> Iterator[Any]:
        parsed = QgsExpression(text)
        if parsed.hasParserError():
            raise InputError(parsed.parserErrorString())
        self._check(parsed.rootNode(), self._names)
        expression, context = QgsExpression(form.format(text)), QgsExpressionContext(self._context)
        expression.prepare(context)
        for feature in features:
            context.setFeature(feature)
            yield expression.evaluate(context)
            if expression.hasEvalError():
                raise InputError(expression.evalErrorString())

    def _check(self, node: QgsExpressionNode, names: Names) -> None:
        # QGIS's own lists of an expression's names do not say to which layer each belongs.
        if isinstance(node, core.QgsExpressionNodeColumnRef):
            _require_field(node.name(), names)
        elif isinstance(node, core.QgsExpressionNodeFunction):
            self._check_call(node, names)
        else:
            for operand in _operands(node):
                self._check(operand, names)

    def _check_call(self, node: core.QgsExpressionNodeFunction, names: Names) -> None:
        function = QgsExpression.Functions()[node.fnIndex()]
        name, arguments = function.name(), node.args().list() if node.args() else []
        first = _literal(arguments[0]) if arguments else None
        scopes = dict.fromkeys(range(len(arguments)), names)
        if name == "var" and first and names.variables and first not in names.variables:
            raise InputError(tr("There is no variable called “@{name}”.").format(name=first))
        if name == "attribute" and all(each.dump() in THIS_FEATURE for each in arguments[:-1]):
            if field := _literal(arguments[-1]):
                _require_field(field, names)
        elif name == "with_variable":
            scopes[2] = names.plus(first) if first else replace(names, variables=None)
        elif name in LOOPS:
            scopes[1] = names.plus("element", "counter")
        elif name in ("aggregate", "relation_aggregate") or name.startswith("overlay_"):
            inner = Names(None, None)
            if arguments[0].dump() in THIS_LAYER:
                inner = replace(names, fields=self._names.fields).plus("parent")
            elif first in self._others:
                fields, variables = self._others[first]
                own = [variables] if isinstance(variables, str) else variables
                inner = replace(names, fields=fields).plus("parent", *own)
            for index, parameter in enumerate(function.parameters()):
                if parameter.isSubExpression():
                    scopes[index] = inner
        elif "Aggregates" in function.groups():
            scopes = dict.fromkeys(scopes, names.plus("parent"))
        for index, argument in enumerate(arguments):
            self._check(argument, scopes[index])


def _require_field(name: str, names: Names) -> None:
    if names.fields is not None and names.fields.lookupField(name) < 0:
        require_fields([name], names.fields.names())


def _literal(node: QgsExpressionNode) -> str | None:
    value = node.value() if isinstance(node, core.QgsExpressionNodeLiteral) else None
    return value if isinstance(value, str) else None


def _operands(node: Any) -> list[QgsExpressionNode]:
    if node.nodeType() == QgsExpressionNode.NodeType.ntIndexOperator:
        indexing = sip.cast(node, core.QgsExpressionNodeIndexOperator)  # which PyQGIS omits to do
        return [indexing.container(), indexing.index()]
    found = [getattr(node, name)() for name in OPERANDS if hasattr(node, name)]
    if isinstance(node, core.QgsExpressionNodeInOperator):
        found += node.list().list()
    elif isinstance(node, core.QgsExpressionNodeCondition):
        found += [part for case in node.conditions() for part in (case.whenExp(), case.thenExp())]
    return [operand for operand in found if operand is not None]
