import io

import openpyxl
import pytest

from reviews.learning.rules.reading import read_rules
from reviews.learning.rules.rule import UnreadableFile

EXPECTED = [("Refunds", "Ask first, then refund", {"Owner": "Finance"}), ("", "Be brief", {})]


def read(text, **options):
    return read_rules("rules.CSV", text.encode(), **options)


def summary(reading):
    return [(rule.heading, rule.content, rule.details) for rule in reading.rules]


@pytest.mark.parametrize(
    "text",
    [
        'Topic,Rule,Owner\nRefunds,"Ask first, then refund",Finance\n,Be brief,\n',
        "Topic;Rule;Owner\r\nRefunds;Ask first, then refund;Finance\r\n;Be brief\r\n",
        "\ufeffsep=|\nCATEGORY| Lessons learned |Owner\nRefunds|Ask first, then refund|Finance\n|Be brief|\n",
        "Rules\n\t\t\nOwner\trule_text\tSection\nFinance\tAsk first, then refund\tRefunds\n\n\tBe brief\t\n\t\t\n",
        'Topic, Rule, Owner\nRefunds, "Ask first, then refund", Finance\nTopic, Rule, Owner\n, Be brief,',
    ],
)
def test_a_csv_reads_the_same_however_it_was_saved(text):
    assert summary(read(text)) == EXPECTED


def test_a_workbook_reads_like_its_csv_and_says_which_sheet_it_left_out():
    book = openpyxl.Workbook()
    for row in [["Our rules"], [], ["Topic", "Rule", "Owner"], ["Refunds", "Ask first, then refund", "Finance"]]:
        book.active.append(row)
    book.create_sheet("Staff").append(["Name", "Phone"])
    book.save(saved := io.BytesIO())
    reading = read_rules("rules.xlsx", saved.getvalue())
    assert summary(reading) == [("Refunds", "Ask first, then refund", {"Owner": "Finance", "sheet": "Sheet"})]
    assert reading.rules[0].line == 4
    assert reading.notices == ["The sheet “Staff” has no column of rules and was left out."]


def test_a_rule_has_the_line_on_which_its_row_starts():
    reading = read('rule,owner\n"Two\nlines",a\n,b\nThird,c')
    assert [(rule.line, rule.content) for rule in reading.rules] == [(2, "Two\nlines"), (5, "Third")]
    assert reading.notices == ["Line 4 has nothing under “rule” and was left out."]


def test_commas_in_a_single_column_are_punctuation():
    assert [rule.content for rule in read("Rule\nAsk, then refund\nBe brief").rules] == ["Ask, then refund", "Be brief"]


def test_a_column_with_another_name_can_be_named():
    assert [rule.content for rule in read("Nr;Regel\n1;Erst fragen", column="regel").rules] == ["Erst fragen"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Nr;Regel\n1;Erst fragen", "not clear which column holds the rules: “Nr”, “Regel”"),
        ("topic,rule\nRefunds,Ask, then refund", "Line 2 has more cells"),
        ('topic,rule\na,"Ask\nb,Be brief', "Line 2 opens a quotation mark"),
        ("rule,Rule\na,b", "two columns named"),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_cause(text, cause):
    with pytest.raises(UnreadableFile, match=cause):
        read(text)
