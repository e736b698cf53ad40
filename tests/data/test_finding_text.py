"""Which columns are free text, in frames and in files."""

# ruff: noqa: RUF001, SIM905
import random
import uuid

import pandas as pd
import pytest

import clearwood as cw
from clearwood.data.free_text.finding import is_free_text

FIRST = "Anna Bert Carla Dmitri Elif Farid Grace Hugo Ines Jonas Kira Luis Mei Noor".split()
LAST = "Smith Okafor Novak Tanaka Silva Meyer Rossi Khan Dubois Larsen Reyes Cohen Walsh".split()
WORDS = (
    "the my your card payment was is not late again please call me today about order refund why "
    "have you charged twice thanks for help it never arrived can we meet at home tonight"
).split()
CHINESE = "我们 今天 免费 领取 会议 请 回复 谢谢 明天 优惠 订单 已经 发货 你好 时间 吃饭".split()
JAPANESE = "今日は 会議が あります 無料で ください ありがとう 明日 注文を 確認 して います".split()
THAI = "วันนี้ ฟรี ประชุม ขอบคุณ กรุณา โทร กลับ สินค้า ส่ง แล้ว พรุ่งนี้ กิน ข้าว".split()
RUSSIAN = "привет как дела сегодня встреча позвони мне пожалуйста заказ не пришёл деньги".split()
ARABIC = "مرحبا كيف حالك اليوم اجتماع اتصل بي من فضلك الطلب لم يصل".split()
HINDI = "नमस्ते आज बैठक है कृपया मुझे फोन करें मेरा सामान नहीं आया".split()
KOREAN = "오늘 회의가 있습니다 무료로 받으세요 감사합니다 내일 주문을 확인해 주세요".split()
rng = random.Random(0)


def some(words, low, high, between=" "):
    return between.join(rng.choices(words, k=rng.randint(low, high)))


def name():
    return f"{some(FIRST, 1, 3)} {some(LAST, 1, 2)}"


def address():
    street = rng.choice(["Street", "Road", "Ave", "Lane", "Gardens", "Crescent"])
    town = (
        f"{rng.choice(LAST)}ville, {rng.choice(['CA', 'NY', 'TX'])} {rng.randrange(10**4, 10**5)}"
    )
    return f"{rng.randrange(1, 999)} {some(LAST, 1, 2)} {street}, {town}"


LABELS = [some(WORDS, 8, 14) for _ in range(40)]
TEXTS = {
    "sentences": lambda: some(WORDS, 4, 20).capitalize() + ".",
    "short": lambda: some(WORDS, 2, 5),
    "capitals": lambda: some(WORDS, 4, 12).upper(),
    "headlines": lambda: some(WORDS, 6, 11).title(),
    "with numbers": lambda: f"{some(WORDS, 3, 9)} {rng.randrange(10**6)}",
    "with names": lambda: f"Dear {name()}, {some(WORDS, 5, 12)}",
    "with links": lambda: f"{some(WORDS, 4, 9)} https://example.org/{rng.random()}",
    "stock answers": lambda: some(WORDS, 5, 12) if rng.random() < 0.4 else "no comment",
    "mostly blank": lambda: some(WORDS, 5, 12) if rng.random() < 0.1 else None,
    "chinese": lambda: some(CHINESE, 3, 8, ""),
    "japanese": lambda: some(JAPANESE, 3, 7, "") + "。",
    "thai": lambda: some(THAI, 4, 9, ""),
    "korean": lambda: some(KOREAN, 3, 7),
    "russian": lambda: some(RUSSIAN, 3, 9),
    "arabic": lambda: some(ARABIC, 4, 10),
    "hindi": lambda: some(HINDI, 4, 10),
}
OTHERS = {
    "names": name,
    "names in capitals": lambda: name().upper(),
    "names in lower case": lambda: f"{some(FIRST, 1, 2)} {some(LAST, 1, 2)}".lower(),
    "names with titles": lambda: f"{rng.choice(LAST)}, Mrs. {name()} ({name()})",
    "names with particles": lambda: f"{rng.choice(FIRST)} van der {some(LAST, 1, 2)}",
    "lists of names": lambda: ", ".join(name() for _ in range(rng.randint(3, 8))),
    "chinese names": lambda: some("王李张刘陈杨黄赵伟芳娜敏静丽强磊", 2, 3, ""),
    "arabic names": lambda: some("محمد أحمد علي حسن خالد عمر يوسف سعيد".split(), 3, 4),
    "addresses": address,
    "addresses in capitals": lambda: address().upper(),
    "addresses in lower case": lambda: address().lower(),
    "french addresses": lambda: f"{rng.randrange(99)} rue de la {some(LAST, 1, 2)}, 75002 Paris",
    "german addresses": lambda: f"{rng.choice(LAST)}straße {rng.randrange(99)}, 10115 Bad Ems",
    "chinese addresses": lambda: f"北京市朝阳区{some(CHINESE, 1, 2, '')}路{rng.randrange(999)}号",
    "japanese addresses": lambda: f"東京都港区{some(CHINESE, 1, 2, '')}{rng.randrange(9)}丁目2-8",
    "places": lambda: f"{some(LAST, 1, 2)}, {some(FIRST, 1, 2)} County, United States of America",
    "firms": lambda: f"{some(LAST, 2, 3)} and Sons Ltd",
    "emails": lambda: f"{name().replace(' ', '.')}@example.org",
    "named emails": lambda: f"{name()} <{rng.choice(LAST)}@example.org>",
    "links": lambda: f"https://example.org/{some(WORDS, 4, 9, '-')}",
    "paths": lambda: f"/home/{some(WORDS, 4, 9, '/')}.txt",
    "uuids": lambda: str(uuid.UUID(int=rng.getrandbits(128))),
    "accounts": lambda: "GB29 NWBK " + " ".join(str(rng.randrange(10**4)) for _ in range(4)),
    "letter codes": lambda: " ".join(some("abcdefghijklmnop", 5, 5, "") for _ in range(6)),
    "dates": lambda: f"{pd.Timestamp(rng.randrange(10**18)):%A the %d of %B %Y at %H:%M}",
    "browsers": lambda: f"Mozilla/5.0 (X11; Linux x86_64) Gecko/2010 Firefox/{rng.random()}",
    "browsers of phones": lambda: (
        f"Mozilla/5.0 (iPad; CPU OS {rng.randrange(999)} like Mac OS X) (KHTML, like Gecko) Safari"
    ),
    "russian addresses": lambda: f"г. {some(RUSSIAN, 1, 2)}, пр. {some(RUSSIAN, 1, 2)}, д. 3 к. 15",
    "long labels": lambda: rng.choice(LABELS),
    "numbers": rng.random,
    "lists": lambda: rng.sample(WORDS, 5),
}


@pytest.mark.parametrize("kind", [*TEXTS, *OTHERS])
@pytest.mark.parametrize("rows", [300, 1500])
def test_text_is_told_from_other_columns(kind, rows):
    rng.seed(0)
    make = TEXTS.get(kind) or OTHERS[kind]
    assert is_free_text("x", pd.Series([make() for _ in range(rows)])) == (kind in TEXTS)


def test_a_header_settles_what_the_cells_leave_open():
    cells = pd.Series([some(WORDS, 3, 4) for _ in range(200)])
    assert [is_free_text(h, cells) for h in ("x", "customerName", "home_address")] == [1, 0, 0]
    cells = pd.Series([some(WORDS, 2, 3) for _ in range(200)])
    assert [is_free_text(h, cells) for h in ("x", "Search query")] == [0, 1]
    assert not is_free_text("message", cells.astype("category"))


def test_a_table_that_repeats_its_messages():
    assert is_free_text("x", pd.Series([TEXTS["sentences"]() for _ in range(1500)] * 40))


def test_the_public_tables(public_data):
    found = {
        path.name: names
        for pattern in ("text/*.gz", "raw/*.csv", "suite/*.csv", "risk/*.gz", "hard/*.gz")
        for path in public_data.glob(pattern)
        if (names := [n for n, c in pd.read_csv(path, nrows=900).items() if is_free_text(n, c)])
    }
    assert found == {
        "sms.csv.gz": ["message"],
        "bank-requests.csv.gz": ["text"],
        "bird-strikes.csv.gz": ["remarks"],
    }


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_file_keeps_its_messages_as_they_are(tmp_path, suffix):
    odd = ["NA", "123", "?", "null", ' two  "spaces" ', "a\nb, c", "Ok", "ok", "word " * 200_000]
    messages = [*odd, *(TEXTS["sentences"]() for _ in range(60))]
    frame = pd.DataFrame({"message": messages, "y": ["a", "b", "b"] * 23})
    getattr(frame, f"to_{suffix}")(path := tmp_path / f"rows.{suffix}", index=False)
    assert cw.read_table(path, missing="NA")["message"].tolist() == messages
    for data in (path, frame):
        [column] = cw.inspect(data, "y", missing="NA").columns
        assert (column["kind"], column["gaps"], column["distinct"]) == ("text", 0, 69)
    assert "charged" not in str(cw.inspect(path))


def test_the_flags_overrule_what_is_found(tmp_path, cli):
    frame = pd.DataFrame({k: [TEXTS["sentences"]() for _ in range(30)] for k in ("a", "b")})
    frame.assign(c=["007", "NA"] * 15).to_csv(path := tmp_path / "rows.csv", index=False)

    def kinds(**options):
        return [column["kind"] for column in cw.inspect(path, **options).columns]

    assert kinds(categorical="b", ignore="c") == ["text", "nominal"]
    assert kinds(text="a,b,c") == ["text"] * 3
    assert cw.read_table(path, text="c")["c"].tolist()[:2] == ["007", "NA"]
    assert cli("inspect", path, "--text", "a,b,c").output.count("free text") == 3
    with pytest.raises(cw.ClearwoodError, match="no column 'd'"):
        kinds(text="d")
    with pytest.raises(cw.ClearwoodError, match="Choose one"):
        kinds(text="a", categorical="a")
