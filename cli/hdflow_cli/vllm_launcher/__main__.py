"""`python -m vllm_launcher MODEL [FLAG...]` prepares the model, and becomes `vllm serve`.

The adapters in the folder `HDFLOW_ADAPTERS` are served beside it.
"""

import os
import sys
from pathlib import Path

from .arguments import serve_arguments
from .pickles import Refused


def main() -> None:
    model, *flags = sys.argv[1:]
    adapters = Path(folder) if (folder := os.environ.get("HDFLOW_ADAPTERS")) else None
    try:
        arguments = serve_arguments(model, flags, Path.home() / ".cache/hdflow/models", adapters)
    except Refused as error:
        sys.exit(str(error))
    os.execvp("vllm", ["vllm", "serve", *arguments, *flags])


if __name__ == "__main__":
    main()
