"""Writes FOLDER/squares_cpu.o, squares_gpu.o and runtime.o, which is Halide's stock runtime."""

import sys

import halide as hl

folder, has_cuda = sys.argv[1], sys.argv[2] == "ON"
host = hl.get_host_target()
cpu = hl.Target(host.os, host.arch, host.bits)
cuda = [hl.TargetFeature.CUDA, hl.TargetFeature.CUDACapability75]
gpu = hl.Target(host.os, host.arch, host.bits, cuda) if has_cuda else cpu

for name, target in (("squares_cpu", cpu), ("squares_gpu", gpu)):
    x, block, lane = hl.Var("x"), hl.Var("block"), hl.Var("lane")
    squares = hl.Func("squares")
    squares[x] = x * x
    if target.has_gpu_feature():
        squares.gpu_tile(x, block, lane, 64)
    else:
        squares.parallel(x, 64)
    bare = target.with_feature(hl.TargetFeature.NoRuntime)
    squares.compile_to_object(f"{folder}/{name}.o", [], name, bare)
hl.compile_standalone_runtime(f"{folder}/runtime.o", gpu)
