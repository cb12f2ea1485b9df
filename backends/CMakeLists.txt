add_library(heddle_backends OBJECT registry.cpp)
target_link_libraries(heddle_backends PRIVATE heddle_api heddle_emulator fmt::fmt)
