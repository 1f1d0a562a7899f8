"""Markdown and LaTeX, as the gateway reads them for the page."""

import pytest

from hdflow_service.playground import formulas, markup
from hdflow_service.playground.routes import LONGEST_TEXT


def outline(nodes):
    return "".join(node.strip("\n") if isinstance(node, str) else f"{node[0]}({outline(node[2])})" for node in nodes)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("**So** *x* is `2*3`", "p(strong(So) *x* is code(2*3))"),
        ("\\begin{align*}\nx\n\\end{align*}", "p(math(mtable(mtr(mtd(mi(x))))))"),
        (r"$x$, \(y\) and $ z $", "p(math(mi(x)), math(mi(y)) and math(mi(z)))"),
        ("So\n\\[\nx\n- 1\n\\]", "p(Sobr()math(mi(x)mo(\N{MINUS SIGN})mn(1)))"),
        (r"So \boxed{\frac{1}{2}}.", "p(So math(menclose(mfrac(mn(1)mn(2)))).)"),
        ("1. $$x$$", "ol(li(math(mi(x))))"),
        ("$50% + 1$", "p(math(mn(50)mi(%)mo(+)mn(1)))"),
        ("```\n$x$\n$$\ny\n$$\n```", "pre(code($x$\n$$\ny\n$$))"),
        ("|a|\n|-|\n|1|", "table(thead(tr(th(a)))tbody(tr(td(1))))"),
    ],
)
def test_markup_is_read(text, expected):
    assert outline(markup.prose(text)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "2*3*4 and 7*(x - 4) = 3*(x + 9) and 2**3 + 4**2",
        "It costs $5, or $6 with tax, or $5-$6.",
        "It costs 5$ + 6$.",
        r"^\d{3}\.\d+$ and .*x.* and \(\S+\) &amp;",
        "=SUM($A$1:$A$10) in $HOME/$USER",
        "a_1 + b_1 in __main__",
        "<img src=x> [a](javascript:alert(1)) ![b](/pixel.png) <http://localhost>",
        r"$\nosuchcommand{<b>}$",
        r"$\newcommand{\a}{xx}\a$",
        f"${'x' * (formulas.LONGEST_FORMULA + 1)}$",
    ],
    ids=lambda text: text[:20],
)
def test_what_only_looks_like_markup_stays_as_it_was_written(text):
    assert outline(markup.prose(text)) == f"p({text})"


@pytest.mark.parametrize("text", [r"\frac{\sqrt{2}}{32}", "$x^2$", r"x^{10}", r"5\%", r"5 \text{ hours}", r"\{1, 2\}"])
def test_an_answer_may_be_a_formula_without_dollars(text):
    assert [tag for tag, _, _ in markup.answer(text)] == ["math"]


@pytest.mark.parametrize(
    "text",
    [
        *("- 3", "7.", "> 5", "x^2 + 2^10", "2^(n+1)", "a^b", "about 3 m^2 each", "$18", "$5 or 6$", "$2^10$"),
        *("**a** _b_ `c` &lt; <b>", "  a\n\n    b\n# c", "`$x$`", "HEAD^{tree}", r"C:\temp", r"C:\pi", r"\\pi\mu"),
        *(r"^\d{3}\.\d+$", r"\([0-9]\)", r"\(.*\)", r"\[INFO\]", r"s/\(a\)/b/", r"a\{2,3\}", r"\bin\b", "$.a|$.b"),
        *("=SUM($A$1:$A$10)", "=$A1*B$2", "$HOME/$USER", "${a}/${b}", "$(a)/$(b)", "$a$b", "echo $$ and $$", "$Date$"),
        r'print("\frac{1}{2}")',
    ],
)
def test_any_other_answer_or_problem_stays_as_it_is(text):
    assert markup.answer(text) == markup.problem(text) == [text]


def test_a_problem_has_only_its_mathematics_typeset():
    nodes = markup.problem(r"*The* $n$th of \(x,\) in $\triangle ABC$ costs $5.")
    assert outline(nodes) == "*The* math(mi(n))th of math(mi(x)mo(,)) in math(mi(△)mi(A)mi(B)mi(C)) costs $5."


def test_deep_nesting_is_flattened_and_a_long_text_is_refused(make_stack):
    http = make_stack(workers=0, api_keys=["secret"]).http
    for text in (
        ">" * 5000,
        "*a " * 1500 + "b* " * 1500,
        "$" + r"\sqrt" * 390 + " x$",
        r"\(" * 5000,
        r"\begin{a}" * 3000,
    ):
        assert http.post("/playground/render", json={"text": text}).status_code == 200
    assert http.post("/playground/render", json={"text": "x" * (LONGEST_TEXT + 1)}).status_code == 422
    assert http.post("/playground/render", json={"text": "x"}, headers={"Authorization": "no"}).status_code == 401
