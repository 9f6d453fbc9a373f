import pytest

from judges.errors import UserError
from judges.tasks import parse_rubric

A, B = "Totals are right.", "The header is bold."


def texts(markdown):
    return [item.text for item in parse_rubric(markdown).items]


@pytest.mark.parametrize(
    "form",
    [
        "- {}\n- {}",
        "* {}\n\n* {}\n",
        "1. {}\n2. {}",
        "1) {}\n2) {}",
        "1.{}\n2.{}",
        "-{}\n-{}",
        "1.1 {}\n1.2 {}",
        "**Sums**\n{}\n\nLooks:\n\n{}",
        "a) {}\nb) {}",
        "- [ ] {}\n- [x] {}",
        "[ ] {}\n[x] {}",
        "•\t{}\n•\t{}",
        "1、{}\n2、{}",
        "（一）{}\n（二）{}",
        "\ufeff# Rubric\r\n\r\nGrade strictly.\r\n\r\n- {}\r\n- {}\r\n",
        "    - {}\n    - {}",
        "# Rubric\nBe strict.\n## Sums\n### Rows\n- {}\n## Looks\n{}",
        "# Rubric\n## {}\n## {}",
        "| # | Criterion |\n|---|---|\n| 1 | {} |\n| 2 | {} |",
        "{}\n\n{}",
        "The sheet must meet these:\n{}\n{}",
        "<!-- draft\n- old\n-->\n- {}\n-\n- {}\n\n```\n- an example\n```",
    ],
)
def test_ordinary_forms_give_the_same_items(form):
    assert texts(form.format(A, B)) == [A, B]


def test_chinese_lines():
    assert texts("# 评分标准\n\n合计正确\n表头加粗") == ["合计正确", "表头加粗"]


def test_a_wrapped_sentence_is_one_item():
    start = "The report lists every region that had any sales in the quarter and"
    assert texts(f"{start}\nsorts them by name.") == [f"{start} sorts them by name."]


def test_markup_and_numbers_stay_text():
    assert texts("<title> is set.\n\n3.5 is the mean.") == ["<title> is set.", "3.5 is the mean."]


def test_versions_and_options_are_no_list_markers():
    assert texts("3.x is supported.\n-v prints more.") == ["3.x is supported.", "-v prints more."]


def test_sub_items_carry_their_parent():
    assert texts("- The CSV:\n  - has a header\n  - is sorted") == ["The CSV — has a header", "The CSV — is sorted"]


@pytest.mark.parametrize(
    "form",
    [
        "- sums: Adds up.",
        "- **Sums**: Adds up.",
        "- **sums:** Adds up.",
        "- `sums`：Adds up.",
        "- totals are  right",
        "- Numbers\n  - sums: Adds up.",
        "- sums: Adds up.\n  - rows\n  - columns",
        "|id|text|\n|-|-|\n|sums|Adds up.|",
        "|text|points|\n|-|-|\n|Totals are right.|5|",
    ],
)
def test_a_line_is_tied_to_its_criterion(form):
    assert [item.id for item in parse_rubric(form, {"sums": A}).items] == ["sums"]


def test_an_untied_line_never_takes_a_criterion_id():
    assert parse_rubric("- Something else.", {"r1": A}).items[0].id != "r1"


@pytest.mark.parametrize(
    ("markdown", "cause"),
    [
        ("", "nothing to grade"),
        ("# Rubric", "nothing to grade"),
        ("- x\n" * 1001, "limit is 1,000"),
        ("x" * 200_001, "200,000 characters"),
        ("".join(f"{'  ' * depth}- x\n" for depth in range(40)), "levels deep"),
        ("- sums: a\n- sums: b", "two lines"),
    ],
    ids=range(6),
)
def test_refusals_name_the_file_and_cause(markdown, cause):
    with pytest.raises(UserError, match=f"rubric.md: .*{cause}"):
        parse_rubric(markdown, {"sums": A}, "rubric.md")
