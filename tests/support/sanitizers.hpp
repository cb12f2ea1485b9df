#pragma once

namespace heddle::test {

#ifdef __SANITIZE_THREAD__
constexpr bool hasThreadSanitizer = true;
#else
constexpr bool hasThreadSanitizer = false;
#endif

#ifdef __SANITIZE_ADDRESS__
constexpr bool hasSanitizer = true;
#else
constexpr bool hasSanitizer = hasThreadSanitizer;
#endif

}  // namespace heddle::test
