"""A Word document with its tracked changes accepted: the body, then its notes, headers and footers."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from docx import Document
from docx.opc.constants import RELATIONSHIP_TYPE as RELATION
from docx.oxml import parse_xml
from docx.oxml.ns import qn

from qa.data.documents.limits import limit_unpacked
from qa.errors import UserError

MARGINS = (RELATION.FOOTNOTES, RELATION.ENDNOTES, RELATION.HEADER, RELATION.FOOTER)
_PARAGRAPH, _RUN = qn("w:p"), qn("w:r")
_REMOVED = (qn("w:del"), qn("w:moveFrom"))
# A text box is stored twice, the second time for older programs.
_COPY = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"


def read(content: bytes, path: Path) -> str:
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise UserError("encrypted with a password, or an old .doc. Save it as .docx without a password.")
    limit_unpacked(sum(member.file_size for member in ZipFile(io.BytesIO(content)).infolist()))
    try:
        document = Document(io.BytesIO(content))
        links = [link for kind in MARGINS for link in document.part.rels.values() if link.reltype == kind]
        margins = dict.fromkeys(text for link in links for text in _paragraphs(parse_xml(link.target_part.blob)))
        return "\n\n".join([*_paragraphs(document.element), *margins])
    except AttributeError, KeyError, ValueError, SyntaxError, RuntimeError:
        raise UserError("damaged, or not a Word document. Open it in Word, and save it as .docx.") from None


def _paragraphs(root: Any) -> Iterator[str]:
    """The library's own list leaves out tables, content controls, text boxes and insertions."""
    for paragraph in root.iter(_PARAGRAPH):
        if next(paragraph.iterancestors(_COPY, *_REMOVED), None) is None:
            runs = (run for run in paragraph.iter(_RUN) if next(run.iterancestors(_PARAGRAPH, *_REMOVED)) is paragraph)
            if text := "".join(run.text for run in runs).replace("\u00ad", "").strip():
                yield text
