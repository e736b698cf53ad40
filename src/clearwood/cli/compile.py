import time

from clearwood.cli.options import Json
from clearwood.cli.terminal import print_json, print_text


def compile(as_json: Json = False) -> None:
    """Compile the kernels ahead of their first use, for a container image or read-only install."""
    started = time.perf_counter()
    from clearwood.workflow.compiling import compile_kernels

    folder = compile_kernels()
    seconds = time.perf_counter() - started
    if as_json:
        print_json({"cache": str(folder), "seconds": seconds})
    else:
        print_text(f"The kernels are compiled, and cached in {folder}. It took {seconds:.1f} s.")
