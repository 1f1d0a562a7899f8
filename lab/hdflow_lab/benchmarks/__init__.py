"""The public benchmarks, by name."""

from hdflow_lab.benchmarks import (
    banking77,
    bbh,
    bfcl,
    checkmate,
    deepmind_math,
    game24,
    gsm8k,
    gsm_hard,
    humaneval,
    math,
    p3,
    sonnets,
    squad2,
    sroie,
    tatqa,
    wikitables,
    word_sorting,
)
from hdflow_lab.benchmarks.benchmark import Benchmark

BENCHMARKS = {
    "banking77": Benchmark(banking77.load, ("test", "train"), stands_alone=False),
    "bbh": Benchmark(bbh.load, paper_per_subject=100),
    "bfcl": Benchmark(bfcl.load),
    "checkmate": Benchmark(checkmate.load),
    "deepmind_math": Benchmark(deepmind_math.load, paper_per_subject=10),
    "game24": Benchmark(game24.load, ("all", "eop"), paper_per_subject=100),
    "gsm8k": Benchmark(gsm8k.load, ("test", "train")),
    "gsm_hard": Benchmark(gsm_hard.load),
    "humaneval": Benchmark(humaneval.load, ("test", "halved")),
    "math": Benchmark(math.load, ("test", "train"), paper_per_subject=100),
    "math500": Benchmark(math.load_500),
    "p3": Benchmark(p3.load, ("all", "eop")),
    "sonnets": Benchmark(sonnets.load),
    "squad2": Benchmark(squad2.load, ("dev",), stands_alone=False),
    "sroie": Benchmark(sroie.load, ("all",), stands_alone=False),
    "tatqa": Benchmark(tatqa.load, ("dev",)),
    "wikitables": Benchmark(wikitables.load, stands_alone=False),
    "word_sorting": Benchmark(word_sorting.load),
}
