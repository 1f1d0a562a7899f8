"""`python -m vllm_launcher MODEL [FLAG...]` prepares the model, and becomes `vllm serve`."""

import os
import sys
from pathlib import Path

from .arguments import serve_arguments
from .pickles import Refused


def main() -> None:
    model, *flags = sys.argv[1:]
    try:
        arguments = serve_arguments(model, flags, Path.home() / ".cache/hdflow/models")
    except Refused as error:
        sys.exit(str(error))
    os.execvp("vllm", ["vllm", "serve", *arguments, *flags])


if __name__ == "__main__":
    main()
