#include "run/terms.hpp"

#include <algorithm>
#include <array>
#include <cctype>

namespace heddle::emulation {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 7> cudaTerms{{{"work-item", "thread"},
                                                                                  {"work-items", "threads"},
                                                                                  {"sub-group", "warp"},
                                                                                  {"sub-groups", "warps"},
                                                                                  {"group", "block"},
                                                                                  {"groups", "blocks"},
                                                                                  {"local", "shared"}}};

bool isInTerm(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '-' || letter == '_'; }

/// A quotation opens at a quote that follows no word, and runs to the last quote before the next blank or comma.
std::size_t endOfQuotation(std::string_view text, std::size_t opening) {
  for (std::size_t at = text.find('\'', opening + 1); at != std::string_view::npos; at = text.find('\'', at + 1)) {
    if (at + 1 == text.size() || std::string_view(" ,:").find(text[at + 1]) != std::string_view::npos) return at + 1;
  }
  return text.size();
}

std::string inCudaTerms(std::string_view text) {
  std::string result;
  for (std::size_t at = 0; at < text.size();) {
    std::size_t end = std::find_if_not(text.begin() + at, text.end(), isInTerm) - text.begin();
    if (end == at) end = text[at] == '\'' && (at == 0 || text[at - 1] == ' ') ? endOfQuotation(text, at) : at + 1;
    const std::string_view word = text.substr(at, end - at);
    const auto* term = std::ranges::find(cudaTerms, word, [](const auto& pair) { return pair.first; });
    result += term != cudaTerms.end() ? term->second : word;
    at = end;
  }
  return result;
}

}  // namespace

bool speaksCuda(const Program* program) { return program != nullptr && isOfCudaFamily(program->language()); }

void putInTermsOf(const Program* program, Finding& finding) {
  if (!speaksCuda(program)) return;
  // An assertion's message is the user's expression.
  if (finding.kind != FindingKind::Assertion) finding.message = inCudaTerms(finding.message);
  finding.help = inCudaTerms(finding.help);
  for (FindingSite& site : finding.sites) site.note = inCudaTerms(site.note);
}

}  // namespace heddle::emulation
