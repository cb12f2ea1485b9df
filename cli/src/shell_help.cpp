#include "shell_help.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/algorithm/string/replace.hpp>

namespace heddle::cli {
namespace {

std::vector<const CLI::App*> verbsOf(const CLI::App& app) { return app.get_subcommands({}); }

std::vector<std::string> flagsOf(const CLI::Option& option) {
  std::vector<std::string> flags;
  std::ranges::transform(option.get_snames(), std::back_inserter(flags), [](const auto& name) { return "-" + name; });
  std::ranges::transform(option.get_lnames(), std::back_inserter(flags), [](const auto& name) { return "--" + name; });
  return flags;
}

/// As lines of roff that hold no request.
std::string asRoff(std::string text) {
  boost::replace_all(text, "\\", "\\e");
  boost::replace_all(text, "-", "\\-");
  boost::replace_all(text, "\n", "\n\\&");
  return "\\&" + text + "\n";
}

}  // namespace

std::string manPage(const CLI::App& app) {
  std::string page = fmt::format(".TH HEDDLE 1 \"\" \"heddle " HEDDLE_VERSION
                                 "\"\n.SH NAME\nheddle \\- {}\n.SH SYNOPSIS\n.B heddle\n.I VERB\n.RI [ OPTION "
                                 "]...\n.SH DESCRIPTION\n{}.SH VERBS\n",
                                 app.get_description(), asRoff(app.get_footer()));
  for (const CLI::App* verb : verbsOf(app)) {
    page += fmt::format(".SS heddle {}\n{}", verb->get_name(), asRoff(verb->get_description() + "."));
    for (const CLI::Option* option : verb->get_options()) {
      if (option == verb->get_help_ptr()) continue;
      const std::string head = option->get_positional()
                                   ? option->get_name()
                                   : fmt::format("{} {}", fmt::join(flagsOf(*option), ", "), option->get_type_name());
      page += ".TP\n" + asRoff(head) + asRoff(option->get_description());
    }
    if (!verb->get_footer().empty()) page += ".PP\n.nf\n" + asRoff(verb->get_footer()) + ".fi\n";
  }
  return page;
}

std::string bashCompletion(const CLI::App& app) {
  std::string verbs;
  std::string cases;
  for (const CLI::App* verb : verbsOf(app)) {
    verbs += verb->get_name() + " ";
    cases += "    " + verb->get_name() + ") words='";
    for (const CLI::Option* option : verb->get_options()) {
      for (const std::string& flag : flagsOf(*option)) cases += flag + " ";
    }
    cases += "' ;;\n";
  }
  return fmt::format(R"(_heddle() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words=''
  case ${{COMP_WORDS[1]}} in
{}  esac
  # With no words, the shell completes a file's name. After --, the words are another program's.
  [[ $word == -* && " ${{COMP_WORDS[*]:0:COMP_CWORD}} " != *' -- '* ]] || words=''
  ((COMP_CWORD > 1)) || words='{}--help --version'
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _heddle heddle
)",
                     cases, verbs);
}

}  // namespace heddle::cli
