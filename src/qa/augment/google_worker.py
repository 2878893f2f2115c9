"""Runs in the Google translator's own environment: one JSON request a line in, one reply a line out."""

import json
import sys
from typing import Any

UNSPACED = ("zh", "ja", "th", "lo", "km", "my")


def main(url: str) -> None:
    import nltk

    # BackTranslation downloads NLTK data on import, for long texts that are never sent to it.
    nltk.download = lambda *_, **__: False
    import httpx
    from BackTranslation import BackTranslation
    from googletrans import urls
    from googletrans.client import RPC_ID

    urls.TRANSLATE_RPC = url.rstrip("/") + "/_/TranslateWebserverUi/data/batchexecute"
    service = BackTranslation()
    client = service.translator.client
    client.timeout = httpx.Timeout(30)
    post, responses = client.post, []

    def checked_post(*arguments: Any, **options: Any) -> Any:
        # googletrans hides the status: one path returns the source text, another raises AttributeError.
        responses.append(response := post(*arguments, **options))
        if response.status_code != 200:
            raise RuntimeError(f"HTTP {response.status_code}")
        if RPC_ID not in response.text or response.text.lstrip().startswith("<"):
            responses.clear()
            raise RuntimeError("it sent a web page and no translation, as it does when it blocks an address")
        return response

    client.post = checked_post
    print(json.dumps(list(service.Languages)), flush=True)
    for line in sys.stdin:
        text, source, target = json.loads(line)
        responses.clear()
        try:
            # The library's own joining of the parts often leaves out the spaces between them.
            parts = service.translator.translate(text, src=source, dest=target).parts
            space = "" if target.startswith(UNSPACED) else " "
            reply: dict[str, Any] = {"text": space.join(filter(None, (part.text.strip() for part in parts)))}
        except Exception as error:
            last = responses[-1] if responses else None
            reply = {
                "status": last.status_code if last else None,
                "wait": last.headers.get("Retry-After", "") if last else "",
                "error": str(error.__context__ or error),
            }
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
