import io
import subprocess
import sys
import zipfile
import zlib

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from qa.data.documents import SUFFIXES, limits, read_document
from qa.errors import UserError


def pdf(*pages, trailer="", matrix="1 0 0 1 0 0"):
    """Each page is a list of (x, y, text), or of (x, y, text, size)."""
    kids = " ".join(f"{4 + 2 * i} 0 R" for i in range(len(pages)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>".encode(),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
    ]
    for page in pages:
        drawn = "".join(f"BT /F {(*size, 10)[0]} Tf {x} {y} Td ({text}) Tj ET\n" for x, y, text, *size in page)
        stream = zlib.compress(f"{matrix} cm\n{drawn}".encode("cp1252"))
        objects += [
            b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 800 800]/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R>>"
            % (len(objects) + 2),
            b"<</Filter/FlateDecode/Length %d>>stream\n%b\nendstream" % (len(stream), stream),
        ]
    content, table = b"%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, item in enumerate(objects, 1):
        table += f"{len(content):010} 00000 n \n"
        content += b"%d 0 obj\n%b\nendobj\n" % (number, item)
    end = f"trailer<</Size {len(objects) + 1}/Root 1 0 R{trailer}>>\nstartxref\n{len(content)}\n%%EOF"
    return content + (table + end).encode()


def typeset(*lines):
    return [(72, 700 - 12 * number, line) for number, line in enumerate(lines) if line]


def zipped(name, content):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return packed.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_document(tmp_path / name)

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("text", [" The tenant’s deposit\r\nis £1,900.\n", "€950", "café", "20 °C ± 2", "naïve"])
def test_plain_text_is_the_decoded_file(read, text, encoding):
    document = read("a.TXT", text.encode(encoding))
    assert (document.text, document.page_starts, document.page_at(0)) == (text, (), None)


def test_html_is_what_a_browser_shows(read):
    page = """<title>Tab</title><style>p {}</style><h1>Lease</h1><script>alert(1)</script><!-- note -->
    <p>Rent is <b>95</b>0\n  &euro;.<br> Due Monday.<p hidden>secret<ul><li>one<li>two</ul>
    <table><tr><td>4<td>5</table><pre>a\nb</pre>"""
    assert read("a.html", page).text == "Lease\n\nRent is 950 €.\nDue Monday.\n\none\n\ntwo\n\n4\n\n5\n\na\nb"
    assert read("deep.html", "<div>" * 2000 + "deep").text == "deep"
    assert read("pl.html", '<meta charset="windows-1250">Łódź'.encode("cp1250")).text == "Łódź"


def test_markdown_loses_its_marks(read):
    source = "# Lease\nRent is **950**\n[euros](https://example.com).\n\n- a\n- b\n\n|x|y|\n|-|-|\n|1|2|\n"
    assert read("a.md", source).text.split("\n\n") == ["Lease", "Rent is 950 euros.", "a", "b", "x", "y", "1", "2"]


@pytest.mark.parametrize("matrix", ["1 0 0 1 0 0", "0 1 -1 0 800 0"], ids=["upright", "landscape"])
def test_pdf_lines_become_paragraphs(read, matrix):
    page = typeset(
        "A third-party notice is needed for any early termi-",
        "nation of the lease, and it goes to the office of Acme",
        "Holdings or to any other properly appointed third-",
        "party agent.",
        "Rent is due on Monday of each week in the years 2024-",
        "25 at the desk.",
        "",
        "Bring these:",
        "• a key",
        "• a card",
    )
    table = [(72, 550, "Deposit"), (200, 550, "1,900"), (72, 538, "fee"), (200, 538, "50")]
    assert read("a.pdf", pdf([(72, 718, "Lease", 16), *page, *table], matrix=matrix)).text.split("\n\n") == [
        "Lease",
        "A third-party notice is needed for any early termination of the lease, and it goes to the office of Acme "
        "Holdings or to any other properly appointed third-party agent.",
        "Rent is due on Monday of each week in the years 2024-25 at the desk.",
        *("Bring these:", "• a key", "• a card", "Deposit", "1,900", "fee", "50"),
    ]


def test_pdf_pages_are_counted_and_sentences_cross_them(read):
    document = read("a.pdf", pdf([], typeset("Notice is ninety"), [], typeset("days."), typeset("End.")))
    assert document.text == "Notice is ninety days.\n\nEnd."
    assert [document.page_at(document.text.index(word)) for word in ("Notice", "ninety", "days", "End")] == [2, 2, 4, 5]


def test_word_with_tables_and_tracked_changes(tmp_path):
    document = docx.Document()
    paragraph = document.add_paragraph("Notice is ")
    for change in (
        "<w:del {}><w:r><w:delText>30</w:delText><w:tab/></w:r></w:del>",
        "<w:ins {}><w:r><w:t>90</w:t></w:r></w:ins>",
    ):
        paragraph._p.append(parse_xml(change.format(nsdecls("w"))))
    paragraph.add_run(" days.")
    cells = document.add_table(1, 3).rows[0].cells
    cells[0].merge(cells[1]).text, cells[2].text = "Rent", "950"
    document.add_paragraph("Keys", style="List Bullet")
    document.sections[0].header.paragraphs[0].text = "Contract 7"
    document.save(path := tmp_path / "a.docx")
    assert read_document(path).text.split("\n\n") == ["Notice is 90 days.", "Rent", "950", "Keys", "Contract 7"]


LOCK = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'11' * 32}>/U<{'22' * 32}>>>/ID[<00><00>]"
FAULTS = [
    ("scan.pdf", pdf([], []), "scanned"),
    ("locked.pdf", pdf(typeset("x"), trailer=LOCK), "encrypted"),
    ("cut.pdf", pdf(typeset("x"))[:60], "damaged"),
    ("bomb.pdf", pdf(typeset(" " * 200_000)), "unpacked"),
    ("locked.docx", b"\xd0\xcf\x11\xe0" + bytes(100), "encrypted"),
    ("cut.docx", b"PK\x03\x04junk", "damaged"),
    ("other.docx", zipped("a.txt", "x"), "not a Word document"),
    ("bomb.docx", zipped("word/document.xml", " " * 200_000), "unpacked"),
    ("nothing.pdf", b"", "empty"),
    ("blank.html", "<script>x</script> ", "empty"),
    ("image.txt", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary"),
    ("russian.txt", "Жилец платит аренду".encode("cp1251"), "Save it as UTF-8"),
    ("mixed.txt", "café ".encode() + "café".encode("cp1252"), "Save it as UTF-8"),
    ("long.md", "x" * 1001, "1,000 characters"),
]


@pytest.mark.parametrize(("name", "content", "cause"), FAULTS, ids=[name for name, *_ in FAULTS])
def test_faults_name_the_file_and_the_cause(read, tmp_path, monkeypatch, name, content, cause):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 100_000)
    monkeypatch.setattr(limits, "MAX_CHARACTERS", 1000)
    with pytest.raises(UserError) as caught:
        read(name, content)
    assert str(caught.value).startswith(f"{tmp_path / name}: ")
    assert cause in str(caught.value).replace(str(tmp_path), "")


def test_a_huge_or_missing_file_is_not_opened(tmp_path):
    with (tmp_path / "huge.txt").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(UserError, match="limit of 100 MB"):
        read_document(tmp_path / "huge.txt")
    with pytest.raises(UserError, match="No such file"):
        read_document(tmp_path / "none.pdf")


def test_text_loads_no_other_library(tmp_path):
    assert {".txt", ".md", ".html", ".pdf", ".docx"} <= set(SUFFIXES)
    (path := tmp_path / "a.txt").write_text("x")
    code = f"import sys, qa.data.documents as d; d.read_document({str(path)!r}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pypdfium2", "docx", "selectolax", "markdown_it"} & set(loaded)
