"""Split Markdown into rules. A rule keeps its source text: the parser only says where it starts and ends."""

import re
import statistics
import textwrap
from dataclasses import replace

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from reviews.learning.rules.export import BEGIN, END
from reviews.learning.rules.rule import MAX_HEADING_LENGTH, Reading, Rule, UnreadableFile, check_count

# With HTML off, a list inside <rules> tags is still a list. With references off, link definitions are kept as text.
PARSER = MarkdownIt("commonmark", {"html": False, "maxNesting": 60}).enable("table").disable(["inline", "reference"])

LISTS = ("bullet_list", "ordered_list")
CODE = ("fence", "code_block")
ITEM_MARKER = re.compile(r"\s*(?:[-+*]|\d+[.)])[ \t]*")
CHECKBOX = re.compile(r"\[[ xX]\] +")
TYPED_BULLET = re.compile(r"^(\s*)(?:[•◦▪●‣・]\s*|– +)")
LONE_TAG = re.compile(r"\s*</?[A-Za-z][\w-]*(?: [^<>]*)?>\s*")
BOLD_LINE = re.compile(r"\*\*[^*\n]+\*\*|__[^_\n]+__")
ILLUSTRATION = re.compile(
    r"[\W_]{0,6}(?:(?:for )?examples?|e\.g\.|good|bad|correct|incorrect|wrong|why|reason|rationale|exceptions?"
    r"|more information|see also)[*_]{0,2}:|\[[^\]\n]{1,200}\]: ",
    re.IGNORECASE,
)
EXAMPLE = re.compile(r"[*_]{0,2}(?:(?:for )?examples?|e\.g\.)[*_]{0,2}:", re.IGNORECASE)
CONTINUATION = re.compile(r"(?:This|That|These|Those|It|They|Otherwise|Unless|Except|But|However|Instead|Then|So)\b")
PROCEDURE = re.compile(r"\b(?:process|procedure|steps)\W*$", re.IGNORECASE)
MAX_LINE_LENGTH = 20_000
FRAGMENT_LENGTH = 30
REPEATABLE_LENGTH = 100
UNWRAPPED_LENGTH = 60


def read_markdown(text: str) -> Reading:
    for number, line in enumerate(text.split("\n"), start=1):
        if len(line) > MAX_LINE_LENGTH:
            raise UnreadableFile(f"Line {number} is longer than {MAX_LINE_LENGTH:,} characters.")
    reading = Reading()
    lines = _without_markup(textwrap.dedent(text).split("\n"), reading.notices)
    splitter = _Splitter(lines)
    for node in SyntaxTreeNode(PARSER.parse("\n".join(lines))).children:
        splitter.take(node)
    splitter.close_section(next_level=1)
    reading.rules = splitter.rules
    return reading


def _without_markup(lines: list[str], notices: list[str]) -> list[str]:
    """Blank out comments, lone tags and the exported block, outside code. Every line keeps its number."""
    fences = [token.map for token in PARSER.parse("\n".join(lines)) if token.type == "fence" and token.map]
    in_code = {index for start, end in fences for index in range(start, end)}
    last_line_with = {
        closer: max((i for i, s in enumerate(lines) if closer in s), default=-1) for closer in (END, "-->")
    }
    kept, closer = [], ""
    for index, line in enumerate(lines):
        if not closer and index not in in_code:
            if line.strip() == BEGIN and last_line_with[END] > index:
                closer = END
                notices.append(f"Line {index + 1}: the block of exported lessons was left out.")
            elif line.lstrip().startswith("<!--") and last_line_with["-->"] >= index:
                closer = "-->"
                notices.append(f"Line {index + 1}: a comment was left out.")
            else:
                line = "" if LONE_TAG.fullmatch(line) else TYPED_BULLET.sub(r"\1- ", line)
        if closer:
            _, found, line = line.partition(closer)
            closer = "" if found else closer
        kept.append(line.rstrip())
    return kept


class _Splitter:
    """Walks the top-level blocks, keeping together what makes no sense apart."""

    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self.rules: list[Rule] = []
        self.headings: list[tuple[int, str, int]] = []  # Level, text and line of each open heading.
        self.section_start = 0
        self.lead_in: Rule | None = None  # A paragraph that introduces the next block.

    def take(self, node: SyntaxTreeNode) -> None:
        if node.type == "heading" and len(node.children[0].content) > MAX_HEADING_LENGTH:
            self._add(node.children[0].content, _line(node))  # Prose that happens to stand above a line of dashes.
        elif node.type == "heading":
            level = int(node.tag[1])
            self.close_section(next_level=level)
            self.headings = [heading for heading in self.headings if heading[0] < level]
            text = " ".join(node.children[0].content.split())
            self.headings.append((level, text[2:-2] if BOLD_LINE.fullmatch(text) else text, _line(node)))
        elif node.type in LISTS:
            self._list(node)
        elif node.type == "table":
            self._table(node)
        elif node.type in CODE:
            self._code(node)
        elif node.type == "blockquote":
            self._add(re.sub(r"(?m)^ {0,3}> ?", "", self._source(node)), _line(node))
        elif node.type == "paragraph":
            self._paragraph(node)

    def close_section(self, *, next_level: int) -> None:
        self._flush_lead_in()
        if self.headings and self._section_is_empty() and next_level <= self.headings[-1][0]:
            # A heading with nothing under it is the rule: "## Never push to main".
            _, text, line = self.headings.pop()
            self._add(text, line)
        self.section_start = len(self.rules)

    def _paragraph(self, node: SyntaxTreeNode) -> None:
        for offset, text in _statements(self._source(node)):
            if text.rstrip("*_").endswith((":", "：")) or BOLD_LINE.fullmatch(text):
                self._flush_lead_in()
                self.lead_in = self._rule(text, _line(node) + offset)
            else:
                self._add(text, _line(node) + offset)

    def _list(self, node: SyntaxTreeNode) -> None:
        items = [(_item_text(self._source(item)), _line(item)) for item in node.children]
        ordered = node.type == "ordered_list"
        fragments = statistics.median(len(text) for text, _ in items) < FRAGMENT_LENGTH
        lead_in = self.lead_in.content if self.lead_in else ""
        if lead_in and (ordered or fragments or len(lead_in) > REPEATABLE_LENGTH or ILLUSTRATION.match(lead_in)):
            self._add(self._source(node), _line(node))
        elif ordered and self.headings and PROCEDURE.search(self.headings[-1][1]):
            self._add(f"{self.headings[-1][1]}:\n{self._source(node)}", _line(node))
        else:
            self._add_each(items)

    def _table(self, node: SyntaxTreeNode) -> None:
        header, *rows = [row for part in node.children for row in part.children]
        names = [cell.children[0].content for cell in header.children]
        if not rows or (self.lead_in and len(self.lead_in.content) > REPEATABLE_LENGTH):
            self._add(self._source(node), _line(node))
            return
        check_count(len(rows))
        described = []
        for row in rows:
            source = self._source(row)
            if len(re.split(r"(?<!\\)\|", source.strip("| "))) > len(names):
                described.append((source, _line(row)))  # The parser drops cells beyond the header's.
                continue
            cells = zip(names, (cell.children[0].content for cell in row.children), strict=False)
            text = "; ".join(f"{name}: {cell}" if name and len(names) > 1 else cell for name, cell in cells if cell)
            described.append((text, _line(row)))
        self._add_each(described)

    def _code(self, node: SyntaxTreeNode) -> None:
        code = self._source(node)
        if node.type == "code_block":
            code = textwrap.indent(code, "    ")
        if self.lead_in:
            self._add(code, _line(node))
        elif not self._section_is_empty():
            self._extend(code)
        elif self.headings:
            self._add(f"{self.headings[-1][1]}\n\n{code}", self.headings[-1][2])
        else:
            self._add(code, _line(node))

    def _add_each(self, items: list[tuple[str, int]]) -> None:
        """Each item repeats the lead-in, or "Never do these:" would turn into advice to do them."""
        items = [(text, line) for text, line in items if text]
        prefix = ""
        if self.lead_in and items:
            prefix, self.lead_in = f"{self.lead_in.content} ", None
        for place, (text, line) in enumerate(items):
            if place and EXAMPLE.match(text) and not EXAMPLE.match(items[0][0]):
                self._extend(text)
            else:
                self.rules.append(self._rule(prefix + text, line))

    def _add(self, text: str, line: int) -> None:
        if self.lead_in:
            text, line, self.lead_in = f"{self.lead_in.content}\n\n{text}", self.lead_in.line, None
        if ILLUSTRATION.match(text) and not self._section_is_empty():
            self._extend(text)
        elif text.strip():
            self.rules.append(self._rule(text.strip(), line))

    def _extend(self, text: str) -> None:
        self.rules[-1] = replace(self.rules[-1], content=f"{self.rules[-1].content}\n\n{text}")

    def _flush_lead_in(self) -> None:
        if self.lead_in:
            self.rules.append(self.lead_in)
            self.lead_in = None

    def _section_is_empty(self) -> bool:
        return len(self.rules) == self.section_start

    def _rule(self, text: str, line: int) -> Rule:
        return Rule(text, line, tuple(heading for _, heading, _ in self.headings if heading))

    def _source(self, node: SyntaxTreeNode) -> str:
        start, end = node.map or (0, 0)
        return textwrap.dedent("\n".join(self.lines[start:end])).strip("\n")


def _line(node: SyntaxTreeNode) -> int:
    return node.map[0] + 1 if node.map else 1


def _item_text(source: str) -> str:
    """A list item without its marker, with what is nested in it moved left to match."""
    first, *rest = source.split("\n")
    marker = ITEM_MARKER.match(first)
    width = marker.end() if marker else 0
    indent = re.compile(rf"^(?:\t| {{1,{max(width, 2)}}})")
    text = "\n".join([first[width:], *(indent.sub("", line) for line in rest)]).strip()
    checkbox = CHECKBOX.match(text)
    return text[checkbox.end() :] if checkbox else text


def _statements(paragraph: str) -> list[tuple[int, str]]:
    """Plain files put one rule on each line, which CommonMark reads as one paragraph. Wrapped prose stays whole."""
    lines = [line.strip() for line in paragraph.split("\n")]
    complete = all(line.endswith((".", "!", "?", "。", ":")) or len(line) < UNWRAPPED_LENGTH for line in lines[:-1])
    if not complete or not all(line[:1].isalpha() and not line[:1].islower() for line in lines):
        return [(0, paragraph)]
    if any(line.endswith((":", "：", ",")) for line in lines[:-1]):
        return [(0, paragraph)]
    statements: list[tuple[int, list[str]]] = []
    for offset, line in enumerate(lines):
        if statements and (CONTINUATION.match(line) or ILLUSTRATION.match(line)):
            statements[-1][1].append(line)
        else:
            statements.append((offset, [line]))
    return [(offset, "\n".join(parts)) for offset, parts in statements]
