"""Projects hold these keys, so renaming an attribute must not change them."""

import json

from spatial_whatif.ui.layers.link import PROPERTY
from spatial_whatif.ui.scenarios.picks import pick
from spatial_whatif.ui.scenarios.plan import Book, Plan
from spatial_whatif.ui.scenarios.store import SCOPE, read_book, write_book


def test_a_layers_link_and_scenarios_keep_their_keys(project, result):
    link = json.loads(result.customProperty(PROPERTY))
    assert set(link) == {"model", "digest", "columns", "results", "answers"}
    write_book(project, result.id(), Book(plans=[Plan("Less", picks=pick(result, [3]))]))
    [key] = project.entryList(SCOPE, "scenarios")
    book = json.loads(project.readEntry(SCOPE, f"scenarios/{key}")[0])
    [plan] = book["plans"]
    assert {"counting", "plans", "current", "answers"} < set(book)
    assert set(book["counting"]) == {"weights", "per", "by", "label", "lower_is_better", "time"}
    assert set(book["answers"]) == set(link["answers"]) == {"as_is", "fix"}
    assert set(plan) == {
        "name",
        "changes",
        "expression",
        "picks",
        "rebalance",
        "shares",
        "budget",
        "moves",
        "origin",
        "drawn",
    }
    assert (
        " ".join(book["planning"]["budget"])
        == "input amount limit cost floor cap goal in_people whole"
    )
    assert set(plan["picks"]) == {"fields", "marks", "lost", "unsure"}
    assert set(plan["picks"]["marks"][0]) == {"traits", "whole", "twins", "rank", "amount"}
    assert read_book(project, result.id()).plans[0].picks.ids_in(result) == [3]
