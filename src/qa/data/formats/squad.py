"""SQuAD's articles, paragraphs and questions."""

from qa.data.formats.records import Object, Record, Records, listed_answers, objects


def fits(value: Object) -> bool:
    return isinstance(data := value.get("data"), list) and any(isinstance(a, dict) and "paragraphs" in a for a in data)


def records(document: Object, _: str) -> Records:
    for a, article in enumerate(objects(document, "data", "top level"), 1):
        for p, paragraph in enumerate(objects(article, "paragraphs", f"article {a}"), 1):
            for q, entry in enumerate(objects(paragraph, "qas", f"article {a}, paragraph {p}"), 1):
                place = f"article {a}, paragraph {p}, question {q}"
                asked = place, entry.get("id"), entry.get("question"), paragraph.get("context")
                answers = listed_answers(entry.get("answers"), place)
                yield Record(*asked, answers, impossible=entry.get("is_impossible"), title=article.get("title"))
