import base64
import html
import re

import pytest

from grader.results import Cell
from grader.stages.reports import render_notebook
from grader.stages.reports.prose import markdown, sentence

PNG = "data:image/png;base64," + base64.b64encode(b"\x89PNG\r\n\x1a\n" + b"x" * 100_000).decode()
SVG = "data:image/svg+xml;base64," + base64.b64encode(b'<svg><script>1</script><circle r="1"/></svg>').decode()


def words(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", "", markup)).split())


@pytest.mark.parametrize(
    "text",
    [
        "a<b and c>d",
        "a<b>c and x<i>y",
        "<!-- my answer -->",
        "<!--\nfirst\n\nsecond\n--> third",
        "<script>the kernel is PSD</script>",
        "<style>\nso it is\n</style>",
        "List<int> and <s> cat </s> and <class 'float'> and <?so?> and <![CDATA[x]]>",
        "if a<b:c>d then",
        "[a]: because",
        "f[i](x) is the gradient",
        "It costs $5 or 10% of $50.",
        "| a | b |\n|---|---|\n| P(x|y) | likelihood |",
        "```my whole answer\n```",
        '<img src="http://127.0.0.1:9/plot.png">',
    ],
)
def test_text_that_looks_like_markup_is_shown_whole(text):
    assert words(markdown(text)) == " ".join(text.split())


def test_real_html_is_still_drawn():
    drawn = markdown('<div class="alert">\n<b>Note</b><br>x<sup>2</sup>\n</div>\n\n<table><tr><td>1</td></tr></table>')
    assert all(tag in drawn for tag in ("<b>Note</b>", "<br>", "<sup>2</sup>", "<td>1</td>")) and "&lt;" not in drawn


@pytest.mark.parametrize("render", [markdown, sentence])
@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (r"$\arg\max_k f$", "arg maxkf"),
        (r"$\operatorname*{argmin}_w \Var(w) \label{eq}$", "argminwVar(w)"),
        (r"so \[ x^2 \] and \(y\)", "so x2 and y"),
        (r"so \\[ x^2 \\]", "so x2"),
        (r"$\text{a<b>c} < 5% + d$", "a<b>c<5%+d"),
    ],
)
def test_formulas_are_drawn_whole(render, text, shown):
    assert "<math" in render(text)
    assert words(render(text)) == shown


@pytest.mark.parametrize("link", ["![plot]({})", '<img src="{}" width=300>', "word " * 5_000 + "![plot]({})"])
def test_pictures_show_in_an_answer_and_in_its_cell(link):
    cell = Cell("markdown", link.format("attachment:a.png"), pictures={"attachment:a.png": PNG})
    assert markdown(link.format(PNG)).count(f'<img src="{PNG}"') == 1
    assert render_notebook([cell]).count(f'<img src="{PNG}"') == 1


def test_a_drawing_is_cleaned_and_an_absent_picture_is_named():
    drawing = base64.b64decode(re.search('base64,([^"]*)', markdown(f"![]({SVG})"))[1])
    assert b"circle" in drawing and b"script" not in drawing
    assert "plot.png" in words(markdown("![](plot.png)"))


@pytest.mark.parametrize(
    "text",
    [
        "500$ for A and 300$",
        "Price ($) against volume ($)",
        "$1,200 (linear) against $900",
        "| a | b |\n|---|---|\n| ridge | 0.31 | 0.52 |",
    ],
)
def test_prices_and_stray_numbers_are_kept(text):
    assert words(markdown(text)) == " ".join(text.split())


@pytest.mark.parametrize(
    ("text", "shown", "formulas"),
    [
        ("| event | p |\n|--|--|\n| $P(u|v)$ | 0.53 |", "event p P(u|v) 0.53", 1),
        ("| low | high |\n|--|--|\n|$5|$10|", "low high $5 $10", 0),
        ("It is:\n$$\nr\n=\nx\n- 1\n$$", "It is: r=x−1", 1),
        ("$$\na\n\n+ b\n$$", "a+b", 1),
        ("> $$\n> a\n> $$", "a", 1),
        ("> $$\n> a\n> - c\n> $$", "a−c", 1),
        ("|place|price|\n|-|-|\n| A | $$ |\n| B | $$$ |", "place price A $$ B $$$", 0),
        ("It is $5 for each $x$ sold", "It is $5 for each x sold", 1),
        ("a stray `\n\n$$\na\n- b\n$$\n\n`code`", "a stray ` a−b code", 1),
        ("$$a$$ and so $$b$$", "a and so b", 2),
        (r"within 2$\sigma$, or $1 - p $", "within 2σ, or 1−p", 2),
        (r"$\text{daily\_return}$", "daily_return", 1),
        ("``` bash\necho $$\necho $$\n```\n1. one\n2. two", "echo $$ echo $$ one two", 0),
    ],
)
def test_a_formula_is_not_torn_by_the_markdown_around_it(text, shown, formulas):
    assert (words(markdown(text)), markdown(text).count("<math")) == (shown, formulas)
