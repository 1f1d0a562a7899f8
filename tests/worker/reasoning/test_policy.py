"""The policy, which needs no service. What is said of `policy` holds for every one that is shipped."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hdflow_worker import Goal, Offer, Vote, decide, read_policy, shipped_policy
from hdflow_worker.reasoning.policy.rules import SHIPPED
from hdflow_worker.reasoning.reading.problem import longest_number

CHAIN, PLAIN = Offer("chain"), Offer("plain")
NARRATED, CALCULATION = Offer("narrated", "program"), Offer("calculation", "program")
THINKING, WORKFLOW = Offer("thinking", "thinking"), Offer("workflow", "workflow")
DRAFTS = [CHAIN, NARRATED, CALCULATION]
LARGER = [Offer("larger-chain", is_larger=True), Offer("larger-narrated", "program", is_larger=True)]
GENERAL = shipped_policy()


@pytest.fixture(params=sorted(path.stem for path in SHIPPED.glob("*.json")))
def policy(request):
    return shipped_policy(request.param)


def play(policy, offers, answer, limit=10, length=1, **goal):
    """The last decision, and the methods that were run. `answer` gets a method and the number of trials before it."""
    votes = []
    while True:
        decision = decide(policy, votes, offers if len(votes) < limit else [], Goal(**goal))
        if decision.action != "try":
            return decision, [vote.method for vote in votes]
        for method in decision.methods:
            tokens = round(length * (policy.small.of(method).tokens or 100))
            votes.append(Vote(method, answer(method, len(votes)), tokens))


def test_two_drafts_that_agree_end_an_easy_job(policy):
    decision, used = play(policy, [*DRAFTS, THINKING, WORKFLOW, *LARGER], lambda *_: "42")
    assert (decision.action, len(used), len(set(used))) == ("accept", 2, 2)
    assert set(used) <= set(DRAFTS)


@pytest.mark.parametrize(("effort", "length"), [("medium", 0.8), ("high", 3)])
def test_thinking_is_next_when_drafts_disagree(policy, effort, length):
    _, used = play(policy, [*DRAFTS, THINKING, WORKFLOW], lambda _, count: str(count), length=length, effort=effort)
    assert used.index(THINKING) == 2


@pytest.mark.parametrize(("effort", "trials"), [("low", 2), ("medium", 3)])
def test_only_low_effort_stops_on_a_coin_toss(effort, trials):
    offers = [*DRAFTS, THINKING]
    _, used = play(shipped_policy("smollm3"), offers, lambda _, count: str(count % 2), length=4, effort=effort)
    assert used == [CHAIN, NARRATED, THINKING][:trials]


def test_a_lone_answer_gets_a_second_draft(policy):
    decision, used = play(policy, DRAFTS, lambda _, count: "42" if count else None, length=1.8, effort="low")
    assert (len(used), len(decision.belief.groups["42"])) == (3, 2)


def test_another_methods_second_verifies_a_lone_answer():
    offers = [*DRAFTS, THINKING]
    decision, used = play(GENERAL, offers, lambda _, count: "42" if count else None, effort="low")
    assert (decision.action, len(set(used) & set(DRAFTS))) == ("accept", 3)


@pytest.mark.parametrize(("effort", "is_seconded"), [("medium", False), ("high", True)])
def test_after_long_drafts_only_high_effort_buys_a_second(effort, is_seconded):
    _, used = play(
        shipped_policy("smollm3"), DRAFTS, lambda _, count: None if count == 1 else "42", length=5, effort=effort
    )
    assert (len(used) > 2) is is_seconded


def test_drafts_are_seldom_repeated_where_a_right_answer_is_worth_few_of_them():
    _, used = play(shipped_policy("smollm3"), [CHAIN, NARRATED, THINKING], lambda _, count: str(count), length=0.8)
    assert used == [CHAIN, NARRATED, THINKING, CHAIN]


def test_thinking_that_sides_with_a_draft_settles_it():
    decision, used = play(GENERAL, [*DRAFTS, THINKING], lambda method, _: "41" if method == CHAIN else "42")
    assert (decision.action, decision.belief.leader, used) == ("accept", "42", [CHAIN, NARRATED, THINKING])


def test_a_caller_who_switches_thinking_on_gets_it_first():
    assert play(GENERAL, [*DRAFTS, THINKING], lambda *_: "42", must_think=True)[1] == [THINKING, CHAIN]


def test_copies_of_one_program_are_one_vote(policy):
    def after(*programs):
        votes = [Vote(method, "42", 100, program=code) for method, code in zip(DRAFTS[1:], programs, strict=False)]
        return decide(policy, votes, [], Goal())

    assert after("a", "a").action == "stop"
    assert after("a", "a").belief.confidence < after("a", "b").belief.confidence
    assert len(after("a", "a").belief.groups["42"]) == 1


def test_one_method_never_verifies_however_often_it_repeats(policy):
    assert decide(policy, [Vote(CHAIN, "42", 100)] * 20, [], Goal()).action == "stop"


def test_words_alone_do_not_verify_a_choice(policy):
    votes = [Vote(method, "B", 100, is_guessable=True) for method in (CHAIN, PLAIN) * 5]
    assert decide(policy, votes, [], Goal(choices=4)).action == "stop"


def test_effort_buys_trials_and_a_hopeless_job_is_given_up():
    spent = [len(play(GENERAL, DRAFTS, lambda _, n: str(n), 500, effort=effort)[1]) for effort in ("low", "medium")]
    assert spent[0] < spent[1] < 16


def test_min_confidence_is_pursued_no_further_than_it_takes():
    ends = [play(GENERAL, [*DRAFTS, THINKING], lambda *_: "42", min_confidence=wanted) for wanted in (0.5, 0.95, 1)]
    assert [len(used) for _, used in ends] == [2, 4, 10]
    assert ends[1][0].belief.confidence >= 0.95
    assert {decision.action for decision, _ in ends} == {"accept"}


def test_the_larger_model_gets_what_the_small_one_cannot_settle(policy):
    decision, used = play(policy, [*DRAFTS, *LARGER], lambda method, n: "42" if method.is_larger else str(n), 500)
    assert (decision.action, decision.belief.leader, set(used[-2:])) == ("accept", "42", set(LARGER))
    assert not any(method.is_larger for method in used[:-2])


def test_the_small_answer_stands_if_the_larger_model_gives_none():
    decision, used = play(GENERAL, [CHAIN, *LARGER], lambda method, n: None if method.is_larger else str(n), 500)
    assert (decision.belief.leader, used[-1].is_larger) == ("0", True)


def test_with_a_check_every_method_has_a_turn_and_agreement_ends_nothing(policy):
    offers = [*DRAFTS, THINKING, WORKFLOW, *LARGER]
    decision, used = play(policy, offers, lambda *_: "41", 40, has_check=True)
    assert (decision.action, len(used), set(used)) == ("stop", 40, set(offers))
    assert (used.index(THINKING), used.count(WORKFLOW)) == (4, 1)
    assert not any(method.is_larger for method in used[:8])


METHODS = st.sampled_from([*DRAFTS, THINKING, WORKFLOW, *LARGER])
ANSWERS = st.sampled_from([None, "a", "b", "c"])
VOTES = st.builds(Vote, METHODS, ANSWERS, st.integers(0, 10**9), st.booleans())


@settings(max_examples=50, derandomize=True, deadline=None, database=None)
@given(st.lists(VOTES, max_size=30), st.lists(METHODS, unique=True), st.lists(METHODS, max_size=3), st.floats(0, 1))
def test_chances_add_up_and_only_offers_are_tried(votes, offers, running, wanted):
    action, belief, methods = decide(GENERAL, votes, offers, Goal(min_confidence=wanted), running)
    assert 0 <= sum(belief.chances.values()) <= 1 + 1e-9
    assert set(methods) <= set(offers)
    assert bool(methods) == (action == "try")
    assert methods or running or not offers or belief.confidence >= wanted


@pytest.mark.parametrize(
    ("change", "says"), [({"version": 2, "new": 1}, "`version`"), ({"verify_from": 7}, "`verify_from`")]
)
def test_a_bad_policy_file_is_refused_with_its_cause(tmp_path, change, says):
    (path := tmp_path / "policy.json").write_text(json.dumps(GENERAL.model_dump() | change))
    with pytest.raises(ValueError, match=says):
        read_policy(path)


@pytest.mark.parametrize(
    ("model", "suits"), [("SmolLM3-3B", True), ("/models/smollm3-3b-q5_0.gguf", True), ("Qwen/Qwen3-8B", False)]
)
def test_rules_know_their_model_under_an_engines_name_for_it(model, suits):
    assert GENERAL.small.model_copy(update={"model": "HuggingFaceTB/SmolLM3-3B"}).suits(model) == suits


@pytest.mark.parametrize("name", ["general", "smollm3"])
@pytest.mark.parametrize(("digits", "trusted"), [(2, "in words"), (8, "by a program")])
def test_a_program_is_trusted_with_long_numbers_and_words_with_short_ones(name, digits, trusted):
    votes = [Vote(NARRATED, "by a program", 130, digits=digits), Vote(CHAIN, "in words", 150, digits=digits)]
    for order in (votes, votes[::-1]):
        assert decide(shipped_policy(name), order, [], Goal()).belief.leader == trusted


@pytest.mark.parametrize(("digits", "third"), [(2, THINKING), (8, CALCULATION)])
def test_a_tie_over_long_numbers_is_broken_by_a_program(policy, digits, third):
    votes = [Vote(CHAIN, "1", 150, digits=digits), Vote(NARRATED, "2", 130, digits=digits)]
    assert decide(policy, votes, [*DRAFTS, THINKING], Goal()).methods == (third,)


def test_thinking_that_sides_with_nobody_does_not_overrule_the_others():
    votes = [Vote(CHAIN, "1", 150), Vote(NARRATED, "2", 130), Vote(THINKING, "3", 700)]
    assert decide(shipped_policy("smollm3"), votes, [], Goal()).belief.leader != "3"


@pytest.mark.parametrize(
    ("text", "digits"),
    [("Who won?", 0), ("17 pens, 23 boxes", 2), ("$1,234,567.5 or 12", 8), ("2,000,000 at 0.05", 1), ("1,2,3", 1)],
)
def test_the_longest_number_is_counted_without_its_outer_zeros(text, digits):
    assert longest_number(text) == digits
