#pragma once

#include <CLI/CLI.hpp>
#include <heddle/error.hpp>

#include <heddle/detail/text.hpp>

namespace heddle::cli {

/// Adds options to one verb, under a heading.
class Section {
 public:
  Section(CLI::App& verb, std::string heading) : verb_(verb), heading_(std::move(heading)) {}

  void text(const std::string& name, std::string& value, const std::string& shape, const std::string& help) {
    verb_.add_option(name, value, help)->type_name(shape)->group(heading_);
  }

  /// It takes one word each time that it is given.
  void list(const std::string& name, std::vector<std::string>& values, const std::string& shape,
            const std::string& help) {
    verb_.add_option(name, values, help)->type_name(shape)->allow_extra_args(false)->group(heading_);
  }

  /// It takes all the words up to the next option, and so also a positional argument that follows it.
  void greedyList(const std::string& name, const std::string& shape, const std::string& help,
                  const std::function<void(const std::vector<std::string>&)>& take) {
    verb_.add_option_function(name, take, help)->type_name(shape)->group(heading_);
  }

  void flag(const std::string& name, bool& value, const std::string& help) {
    verb_.add_flag(name, value, help)->group(heading_);
  }

  void negativeFlag(const std::string& name, bool& value, const std::string& help) {
    verb_.add_flag_callback(name, [&value] { value = false; }, help)->group(heading_);
  }

  /// CLI11's own conversion would take -1 for a huge size, and 010 for 8.
  template <class Number, class Target>
  void count(const std::string& name, Target& value, const std::string& help) {
    parsed(name, "N", help, [&value](const std::string& text) {
      const std::uint64_t number = detail::parseCount(text);
      if (number > std::numeric_limits<Number>::max()) throw Error(text + " is too large");
      value = static_cast<Number>(number);
    });
  }

  template <class Choice, class Target>
  void choice(const std::string& name, Target& value, std::vector<std::pair<std::string, Choice>> choices,
              const std::string& help) {
    std::string shape;
    for (const auto& [word, unused] : choices) shape += (shape.empty() ? "" : "|") + word;
    parsed(name, shape, help, [&value, choices, shape](const std::string& text) {
      const auto chosen = std::ranges::find(choices, text, &std::pair<std::string, Choice>::first);
      if (chosen == choices.end()) throw Error("'" + text + "' is not one of " + shape);
      value = chosen->second;
    });
  }

  void parsed(const std::string& name, const std::string& shape, const std::string& help,
              const std::function<void(const std::string&)>& parse) {
    const auto named = [name, parse](const std::string& text) {
      try {
        parse(text);
      } catch (const Error& problem) {
        throw Error(name + ": " + problem.what());
      }
    };
    verb_.add_option_function<std::string>(name, named, help)->type_name(shape)->group(heading_);
  }

 private:
  CLI::App& verb_;
  std::string heading_;
};

}  // namespace heddle::cli
