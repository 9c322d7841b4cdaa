#pragma once

// Defines NAME_fatbin as the bytes of NAME.fatbin, which the assembler finds on its include path.
#define FOVEAL_EMBED(name)                                                                        \
  __asm__(".pushsection .rodata." #name ",\"a\"\n.balign 16\n" #name "_fatbin:\n.incbin \"" #name \
          ".fatbin\"\n.popsection");                                                              \
  extern "C" __attribute__((visibility("hidden"))) const unsigned char name##_fatbin[];
