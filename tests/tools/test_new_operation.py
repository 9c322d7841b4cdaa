"""The operation that docs/architecture.md adds step by step builds, and works."""

import re
import shutil
import sys

from commands import CMAKE, NINJA, ROOT, run

# Where lines go in a file that exists: before this text, or else at the end.
PLACES = {
    "runtime/halide/kernels.h": "}  // namespace",
    "runtime/include/foveal/foveal.h": "#ifdef __cplusplus\n}",
    "runtime/CMakeLists.txt": "foveal_part(spot",
}

PROGRAM = """
#include <foveal/foveal.h>
#include <stdio.h>
int main(void) {
  float pixels[2][3] = {{1, 3, 7}, {5, 4, 4}}, slopes[2][3];
  int64_t shape[2] = {2, 3};
  foveal_tensor image = {pixels, {FOVEAL_CPU, 0}, 2, {FOVEAL_FLOAT, 32, 1}, shape, NULL, 0};
  foveal_tensor output = image;
  output.data = slopes;
  foveal_context* context;
  if (foveal_context_create(NULL, &context) || foveal_slope(context, &image, &output)) return 1;
  for (int i = 0; i < 6; ++i) printf("%g ", slopes[i / 3][i % 3]);
}
"""


def test_the_documented_steps_add_an_operation(tmp_path):
    for folder in ("cmake", "generators", "runtime", "schedules", "tools"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for file in ("CMakeLists.txt", "LICENSE"):
        shutil.copy(ROOT / file, tmp_path)
    page = (ROOT / "docs/architecture.md").read_text()
    for name, lines in re.findall(r"```\w+ fragment\n\S+ ([\w/.]+)[^\n]*\n(.*?)```", page, re.S):
        path = tmp_path / name
        text = path.read_text() if path.exists() else ""
        at = text.index(PLACES[name]) if name in PLACES else len(text)
        path.write_text(text[:at] + lines + text[at:])

    build = tmp_path / "build"
    parts = ("-DFOVEAL_PYTHON=OFF", "-DFOVEAL_COMMAND=OFF", "-DFOVEAL_INSTRUCTION_SETS=baseline")
    run(CMAKE, "-S", tmp_path, "-B", build, *NINJA, *parts, f"-DPython_EXECUTABLE={sys.executable}")
    run(CMAKE, "--build", build, "--target", "foveal_slope", "foveal_core")
    (tmp_path / "main.c").write_text(PROGRAM)
    libraries = (f"-L{build}/lib", "-lfoveal_slope", "-lfoveal_core", "-lstdc++", "-lm", "-pthread")
    run("cc", "main.c", "-Iruntime/include", *libraries, "-ldl", cwd=tmp_path)
    assert run(tmp_path / "a.out") == "2 4 0 -1 0 0 "
