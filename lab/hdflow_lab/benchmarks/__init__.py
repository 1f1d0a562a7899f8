"""The public benchmarks, by name."""

from hdflow_lab.benchmarks import (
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
    tatqa,
    word_sorting,
)
from hdflow_lab.benchmarks.benchmark import Benchmark

BENCHMARKS = {
    "bbh": Benchmark(bbh.load, paper_per_subject=100),
    "bfcl": Benchmark(bfcl.load),
    "checkmate": Benchmark(checkmate.load),
    "deepmind_math": Benchmark(deepmind_math.load, paper_per_subject=10),
    "game24": Benchmark(game24.load, ("all", "eop"), paper_per_subject=100),
    "gsm8k": Benchmark(gsm8k.load, ("test", "train")),
    "gsm_hard": Benchmark(gsm_hard.load),
    "humaneval": Benchmark(humaneval.load),
    "math": Benchmark(math.load, ("test", "train"), paper_per_subject=100),
    "math500": Benchmark(math.load_500),
    "p3": Benchmark(p3.load, ("all", "eop")),
    "sonnets": Benchmark(sonnets.load),
    "tatqa": Benchmark(tatqa.load, ("dev",)),
    "word_sorting": Benchmark(word_sorting.load),
}
