"""Each rule of the stemmer, on both sides of its condition, shown by a ROUGE-L score."""

from collections.abc import Iterator

from oracles.cswon_quality import RAG_QUALITY, stem
from vector import Object

STEP_5 = """ational tional enci anci izer bli alli entli eli ousli ization ation ator alism iveness fulness
    ousness aliti iviti biliti fulli logi ationalli"""
STEP_6 = "icate alize iciti ical ative ful ness"
STEP_7 = "al ance ence er ic able ible ant ement ment ent ou ism ate iti ous ive ize sion tion ion"
# Invented beginnings in which a consonant follows a vowel zero, one and two times.
BEGINNINGS = ("tr", "damp", "harborp")
WORDS = {
    "whole word": """skies dying lying tying innings outings cannings news inning outing canning howe
        proceed exceed succeed vying skis proceeds exceeds succeeding
        proceeding exceeding inninged canninged howed newses outinged idly gently ugly early
        only singly atlas cosmos bias andes herring earring""",
    "short word": "was has its ies eed bed ing say ate all cats abs1 1990s a1ed",
    "plural": "caresses classes sses ponies ties dies aies cries caress pass ssss boss gaps this virus yess",
    "past tense": """died tied spied cried aied agreed feed freed speed guaranteed plastered bled shed sled
        motoring sing string being used eyed dyed spying syed yying ying abed""",
    "restored e": """conflated activated troubled disenabled sized modernized filing hoped failing snowing
        boxing playing owed axed aged aping eating oiled visiting harboring gyped typing yoked ha1ed""",
    "doubled letter": """hopping tanned falling hissing fizzed stuffed revved trekked seeing cooing a11ed
        sayyed byyed added controlling""",
    "final y": "happy enjoy stay cry2y spry ably byyy sayy abyy a11y obey flyby crying",
    "longest suffix": """rational national statement element cement abatement agreement movement basement
        nation ration ionization ability mobility realization creation fluently geology biology ecology
        analogy trilogy eulogy possibly generally generously generalization communism arsenal oscillators
        hopefully carelessly knightly conditionally sensationally opinion religion adoption decision""",
    "two suffixes": """dampativeness dampativiti dampicalism dampicaliti dampalizer dampalization dampicator
        dampication dampicalli dampfulli harborpeement ealli trealli""",
    "one-letter stem": "eing aing oing",
    "final e": "probate rate cease tree true free ante ache able axe1e bowe boxe baye obe1e above type eyre",
    "final ll": "controll roll install fall skill befell gazelle belle parallell abyll harboss",
    "measure": "yyyyer yaber syber ayber sysyper toyoter oooper a1a1er aeioper yteer x2y2z2er",
}
ENDINGS = ("", "s", "e", "ed", "ing", "ness")


def rag(path: str, why: str, text: str, reference: str, quality: float) -> Object:
    request = {"task_type": "rag", "output": {"text": text}, "reference": {"reference_answer": reference}}
    return RAG_QUALITY.record(f"cswon/stem/{path}", why, request, shows={"quality": quality})


def word_cases(group: str, word: str) -> Iterator[Object]:
    """One vector fails if too little is removed, the other if too much is."""
    root = stem(word)
    twin = next((root + end for end in ENDINGS if root + end != word and stem(root + end) == root), None)
    if twin and root != word:
        yield rag(f"{group}/{word}/meets", f"'{word}' and '{twin}' both stem to '{root}'.", twin, word, 1.0)
    cuts = [word[:n] + end for n in range(max(1, len(root) - 7), len(root) + 1) for end in ("", "e", "i")]
    rivals = " ".join(cut for cut in dict.fromkeys(cuts) if stem(cut) != root)
    yield rag(f"{group}/{word}/apart", f"'{word}' stems to '{root}', no further.", word, rivals, 0.0)


def stems() -> Iterator[Object]:
    groups = {word: group for group, words in WORDS.items() for word in words.split()}
    for suffix in f"{STEP_5} {STEP_6} {STEP_7}".split():
        groups |= {beginning + suffix: f"suffix {suffix}" for beginning in BEGINNINGS}
    for word, group in groups.items():
        yield from word_cases(group, word)
