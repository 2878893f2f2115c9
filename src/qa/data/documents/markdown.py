"""Markdown as it is shown, without its marks."""

from pathlib import Path

from markdown_it import MarkdownIt

from qa.data.documents import html, text
from qa.data.documents.limits import limit_text


def read(content: bytes, path: Path) -> str:
    source = text.read(content, path)
    limit_text(len(source))
    return html.shown(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(source))
