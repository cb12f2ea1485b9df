// What a C++ file sees when the command compiles it.

#pragma once

// The kernel compiler writes calls to it into the source: see source_repair.hpp.
extern "C" void __heddle_did_not_compile();
