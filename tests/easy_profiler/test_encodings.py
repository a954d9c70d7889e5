import pytest
from support import rows, write

import traceglass as tg
from easy_profiler.prof import STRING, Prof


@pytest.mark.parametrize(
    ("encoding", "word"), [("cp1251", "Кадр"), ("cp932", "表示ｱ"), ("GBK", "渲染"), ("UTF8", "é")]
)
def test_all_text_is_read_in_the_given_encoding(tmp_path, encoding, word):
    prof, raw = Prof(), word.encode(encoding)
    thread = prof.thread(name=raw).switch(1, 2, 9, raw).block(raw + b"!", 1, 5)
    thread.block("site", 6, 9, run_time_name=raw).value("note", 10, STRING, raw + b"\0")
    path = write(tmp_path / "a.prof", bytes(prof))
    texts = """
        SELECT name FROM spans UNION ALL SELECT target FROM context_switches
        UNION ALL SELECT args->>'value' FROM events
        UNION ALL SELECT name FROM tracks WHERE kind = 'thread' ORDER BY ALL"""
    assert rows(path, texts, encoding=encoding) == [(word,)] * 4 + [(f"{word}!",)]


def test_half_a_character_is_replaced_and_a_wrong_encoding_is_refused(tmp_path):
    prof = Prof()
    prof.thread().block(b"a\x95", 1, 5)
    path = write(tmp_path / "a.prof", bytes(prof))
    assert rows(path, "SELECT name FROM spans", encoding="cp932") == [("a\ufffd",)]
    for encoding in ("utf-16", "hex", "ascii", "klingon"):
        with pytest.raises(tg.TraceglassError, match="such as cp1251"):
            tg.open(path, encoding=encoding)
