#pragma once

// Declares the bytes of a file of GPU code.
#define FOVEAL_EMBEDDED(name) \
  extern "C" __attribute__((visibility("hidden"))) const unsigned char name##_fatbin[];

// Defines them, from NAME.fatbin, which the assembler finds on its include path.
#define FOVEAL_EMBED(name)                                                         \
  __asm__(".pushsection .rodata." #name ",\"a\"\n.balign 16\n.globl " #name        \
          "_fatbin\n.hidden " #name "_fatbin\n" #name "_fatbin:\n.incbin \"" #name \
          ".fatbin\"\n.popsection");                                               \
  FOVEAL_EMBEDDED(name)
