"""The text layer of a PDF, page by page."""

import math
import re
import unicodedata
import zlib
from contextlib import closing, suppress
from pathlib import Path
from threading import Lock

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from qa.data.documents.limits import MAX_PAGES, limit_text, limit_unpacked
from qa.data.documents.reflow import Line, reflow
from qa.errors import UserError

CELL_GAP = 1.2  # In heights of the line. A justified space is narrower.
_ONE_AT_A_TIME = Lock()  # PDFium is not safe in threads.
_WORD = re.compile(r"[^\s\0\x02\ufffe]*[\x02\ufffe]|[^\s\0\x02\ufffe]+")
# PDFium marks a hyphen that ends a line, and does not always undo ligatures.
_PLAIN = {0x02: "-", 0xFFFE: "-"} | {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}


def read(content: bytes, path: Path) -> list[str]:
    _limit_streams(content)
    pages, length = [], 0
    try:
        with _ONE_AT_A_TIME, closing(pdfium.PdfDocument(content)) as document:
            if len(document) > MAX_PAGES:
                raise UserError(f"{len(document):,} pages; the limit is {MAX_PAGES:,}. Split it into several files.")
            for page in document:
                with closing(page), closing(page.get_textpage()) as layer:
                    limit_text(length := length + layer.count_chars())
                    pages.append(_lines(layer))
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UserError("the PDF is encrypted. Save a copy without its password.") from None
        raise UserError("the PDF is damaged, or not a PDF.") from None
    if not any(pages):
        raise UserError("the PDF has no text: it is scanned or empty. Run OCR on it first.")
    return reflow(pages)


def _limit_streams(content: bytes) -> None:
    """PDFium unpacks a page whole, so measure it first. It never unpacks images for their text."""
    size = 0
    for found in re.finditer(rb"stream\r?\n(?=\x78)", content):
        heading = content[max(found.start() - 1000, 0) : found.start()].rpartition(b" obj")[2]
        if re.search(rb"/Subtype\s*/Image", heading):
            continue
        stream, at = zlib.decompressobj(), found.end()
        with suppress(zlib.error):
            while not stream.eof and at < len(content):
                limit_unpacked(size := size + len(stream.decompress(content[at : (at := at + 8192)])))


def _lines(layer: pdfium.PdfTextPage) -> list[Line]:
    """Runs of words on one baseline. A wide gap starts another, as between the cells of a table."""
    # By character, since the indices of PDFium's whole text are not those of its boxes.
    text = "".join(chr(min(raw.FPDFText_GetUnicode(layer.raw, i), 0x10FFFF)) for i in range(layer.count_chars()))
    lines: list[Line] = []
    end = 0
    for word in _WORD.finditer(text):
        new = _word(layer, word)
        last = lines[-1] if lines else None
        if last and last.level_with(new) and max(new.left - last.right, last.left - new.right) < CELL_GAP * new.height:
            joined = last.text + " " * (word.start() > end) + new.text
            lines[-1] = last._replace(text=joined, left=min(last.left, new.left), right=max(last.right, new.right))
        else:
            lines.append(new)
        end = word.end()
    return lines


def _word(layer: pdfium.PdfTextPage, word: re.Match[str]) -> Line:
    """A word's box, turned so that it reads upright."""
    turn = raw.FPDFText_GetCharAngle(layer.raw, word.start())
    cos, sin = math.cos(turn), math.sin(turn)
    boxes = [layer.get_charbox(index, loose=True) for index in (word.start(), word.end() - 1)]
    corners = [corner for left, bottom, right, top in boxes for corner in ((left, bottom), (right, top))]
    along = [x * cos - y * sin for x, y in corners]
    up = [x * sin + y * cos for x, y in corners[:2]]
    text = word[0].translate(_PLAIN).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return Line(text, min(along), max(along), min(up), abs(up[1] - up[0]))
