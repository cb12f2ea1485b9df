#include "shell_help.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <heddle/finding.hpp>
#include <set>

namespace heddle::cli {
namespace {

std::vector<const CLI::App*> verbsOf(const CLI::App& app) { return app.get_subcommands({}); }

std::vector<std::string> flagsOf(const CLI::Option& option) {
  std::vector<std::string> flags;
  std::ranges::transform(option.get_snames(), std::back_inserter(flags), [](const auto& name) { return "-" + name; });
  std::ranges::transform(option.get_lnames(), std::back_inserter(flags), [](const auto& name) { return "--" + name; });
  return flags;
}

/// With spaces between them. Empty if the option has no fixed set of values.
std::string valuesOf(const CLI::Option& option) {
  const std::string shape = option.get_type_name();
  const bool hasPlaceholder = std::ranges::any_of(shape, boost::is_upper());
  if (shape.find('|') != std::string::npos && !hasPlaceholder) return boost::replace_all_copy(shape, "|", " ");
  std::string kinds;
  if (shape.starts_with("KIND")) {
    for (const FindingKind kind : findingKinds) kinds += fmt::format("{} ", toString(kind));
  }
  return kinds;
}

/// As lines of roff that hold no request.
std::string asRoff(std::string text) {
  boost::replace_all(text, "\\", "\\e");
  boost::replace_all(text, "-", "\\-");
  boost::replace_all(text, "\n", "\n\\&");
  return "\\&" + text + "\n";
}

constexpr std::string_view manDescription = R"(.SH DESCRIPTION
Heddle runs a CUDA, HIP or OpenCL program on the CPU, with its source unchanged.
It reports races, stray indices, unwritten values and divergent barriers at their lines.
To build and check a CMake project:
.PP
.nf
  heddle env \-\- cmake \-B build\-heddle && cmake \-\-build build\-heddle
  heddle exec \-\-check \-\- ctest \-\-test\-dir build\-heddle
.fi
.PP
)";

constexpr std::string_view manEnding = R"(.SH ENVIRONMENT
.TP
HEDDLE_CLANG
The Clang 19 that compiles kernels. By default, clang\-19 beside this command or on the PATH.
.TP
HEDDLE_CACHE, HEDDLE_CACHE_MB
The folder of compiled kernels, and its limit. By default, ~/.cache/heddle and 512.
.TP
HEDDLE_CHECK, HEDDLE_SUPPRESSIONS
1 turns the checks on in any program that uses Heddle. The second names a file of findings to accept.
.TP
HEDDLE_DEVICE
The default device, by its id in the list of `heddle devices`.
.SH SEE ALSO
The manual is in share/doc/heddle, under the folder that Heddle was installed in. It begins with README.md.
)";

}  // namespace

std::string manPage(const CLI::App& app) {
  std::string page = fmt::format(".TH HEDDLE 1 \"\" \"heddle " HEDDLE_VERSION
                                 "\"\n.SH NAME\nheddle \\- {}\n.SH SYNOPSIS\n.B heddle\n.I VERB\n.RI [ OPTION "
                                 "]...\n{}{}.SH VERBS\n",
                                 app.get_description(), manDescription, asRoff(app.get_footer()));
  for (const CLI::App* verb : verbsOf(app)) {
    page += fmt::format(".SS heddle {}\n{}", verb->get_name(), asRoff(verb->get_description() + "."));
    for (const CLI::Option* option : verb->get_options()) {
      if (option == verb->get_help_ptr()) continue;
      const std::string head = option->get_positional()
                                   ? option->get_name()
                                   : fmt::format("{} {}", fmt::join(flagsOf(*option), ", "), option->get_type_name());
      page += ".TP\n" + asRoff(head) + asRoff(option->get_description());
    }
    // A verb with no footer of its own inherits the command's.
    if (verb->get_footer() != app.get_footer()) page += ".PP\n.nf\n" + asRoff(verb->get_footer()) + ".fi\n";
  }
  return page.append(manEnding);
}

std::string bashCompletion(const CLI::App& app) {
  std::string verbs;
  std::string cases;
  std::set<std::string> choices;
  for (const CLI::App* verb : verbsOf(app)) {
    verbs += verb->get_name() + " ";
    cases += "    " + verb->get_name() + ") words='";
    for (const CLI::Option* option : verb->get_options()) {
      for (const std::string& flag : flagsOf(*option)) cases += flag + " ";
      if (const std::string values = valuesOf(*option); !values.empty())
        choices.insert(fmt::format("    {}) words='{}' ;;\n", option->get_name(), values));
    }
    cases += "' ;;\n";
  }
  return fmt::format(R"(_heddle() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words=''
  case ${{COMP_WORDS[1]}} in
{}  esac
  # With no words, the shell completes a file's name. After --, the words are another program's.
  [[ $word == -* ]] || words=''
  case ${{COMP_WORDS[COMP_CWORD-1]}} in
{}  esac
  [[ " ${{COMP_WORDS[*]:0:COMP_CWORD}} " != *' -- '* ]] || words=''
  [[ ${{COMP_WORDS[COMP_CWORD-1]}} != -- || $word == */* ]] || words=$(compgen -c -- "$word")
  ((COMP_CWORD > 1)) || words='{}--help --version'
  # Of a list, only the last item is completed.
  COMPREPLY=($(compgen -P "${{word%"${{word##*,}}"}}" -W "$words" -- "${{word##*,}}"))
}}
complete -o default -F _heddle heddle
)",
                     cases, fmt::join(choices, ""), verbs);
}

}  // namespace heddle::cli
