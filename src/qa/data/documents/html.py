"""The text that a browser would show. Nothing is fetched, and no script runs."""

import re
from pathlib import Path

from charset_normalizer.utils import any_specified_encoding
from selectolax.lexbor import LexborHTMLParser, LexborNode

from qa.data.documents import text

UNSEEN = {"head", "script", "style", "template", "noscript", "iframe", "noembed", "noframes", "svg", "rt", "rp"}
BLOCKS = {
    *("address", "article", "aside", "blockquote", "button", "caption", "center", "dd", "details", "dialog", "div"),
    *("dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5", "h6", "header"),
    *("hr", "legend", "li", "main", "menu", "nav", "ol", "option", "p", "pre", "section", "summary", "table", "td"),
    *("textarea", "th", "tr", "ul"),
}
_HIDING = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_SPACES = re.compile(r"[ \t\r\n\f]+")


def read(content: bytes, path: Path) -> str:
    declared = any_specified_encoding(content)
    # Browsers read the first two as cp1252, and a page that is not the UTF-8 it claims to be mostly is that too.
    return shown(text.read(content, path, None if declared in ("ascii", "latin_1", "utf_8") else declared))


def shown(source: str) -> str:
    """A blank line parts paragraphs, cells and list items."""
    blocks: list[list[str]] = [[]]
    # A stack, since pages nest deeper than Python recurses. None ends a block.
    waiting: list[LexborNode | None] = [LexborHTMLParser(source).root]
    while waiting:
        if (node := waiting.pop()) is None:
            blocks.append([])
        elif node.is_text_node:
            blocks[-1].append(_SPACES.sub(" ", node.text_content or ""))
        elif node.tag == "br":
            blocks[-1].append("\n")
        elif node.is_element_node and not _hidden(node):
            if node.tag == "pre":
                node.strip_tags(["script", "style"])
                for line_end in node.css("br"):
                    line_end.replace_with("\n")
                blocks += [[node.text()], []]
            else:
                inside = list(node.iter(include_text=True))[::-1]
                waiting += [None, *inside, None] if node.tag in BLOCKS else inside
    texts = (re.sub(" +", " ", "".join(block)).replace("\n ", "\n").strip() for block in blocks)
    return "\n\n".join(filter(None, texts)).replace("\u00ad", "")


def _hidden(node: LexborNode) -> bool:
    attributes = node.attributes
    return node.tag in UNSEEN or "hidden" in attributes or bool(_HIDING.search(attributes.get("style") or ""))
