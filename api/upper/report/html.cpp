#include "heddle/detail/html.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/property_tree/detail/xml_parser_utils.hpp>

namespace heddle::detail {
namespace {

constexpr const char* pageStyle = R"(
:root { color-scheme: light dark; --ink: #1d2330; --faint: #667085; --paper: #fff; --panel: #f2f4f7;
        --bar: #4c78c8; --good: #1a7f4b; --bad: #c62f2f; }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e4e7ec; --faint: #98a2b3; --paper: #14171d; --panel: #222732; --good: #4cc38a; --bad: #ff6b6b; }
}
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper); max-width: 80rem;
       margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.5rem; margin-bottom: 0; } h2 { font-size: 1.15rem; margin-top: 2rem; } h3 { font-size: 1rem; }
p { color: var(--faint); margin: .4rem 0; } .good { color: var(--good); } .bad { color: var(--bad); }
pre { background: var(--panel); padding: .8rem; border-radius: 4px; white-space: pre-wrap; font-size: 13px; }
.wide { overflow-x: auto; } table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .25rem .5rem; text-align: left; overflow-wrap: normal; border-bottom: 1px solid var(--panel); }
.bars { display: grid; grid-template-columns: fit-content(35%) 1fr max-content; gap: .3rem .8rem; align-items: center; }
.track { position: relative; } .bar { height: 1.1rem; min-width: 2px; background: var(--bar); border-radius: 2px; }
.marked { background: var(--good); } .faint { background: var(--faint); opacity: .5; }
.whisker { position: absolute; top: .25rem; height: .6rem; border: solid var(--ink); border-width: 0 1px;
           background: linear-gradient(var(--ink), var(--ink)) center / 100% 1px no-repeat; }
.command { user-select: all; }
.curve { max-width: 48rem; display: block; } .curve text { fill: var(--faint); font-size: 12px; }
.curve line { stroke: var(--panel); } .curve polyline { fill: none; stroke-width: 2; }
svg { width: 100%; max-height: 28rem; } svg rect { fill: var(--bad); } svg .ground { fill: var(--panel); }
)";

}  // namespace

std::string escaped(std::string_view text) {
  return boost::property_tree::xml_parser::encode_char_entities(std::string(text));
}

std::string barChart(const std::vector<Bar>& bars) {
  double longest = 0;
  for (const Bar& bar : bars) longest = std::max({longest, bar.length, bar.high});
  const auto percent = [&](double length) { return longest > 0 ? 100 * length / longest : 0; };
  std::string chart = "<div class=bars>\n";
  for (const Bar& bar : bars) {
    const std::string whisker = bar.high == 0
                                    ? ""
                                    : fmt::format("<div class=whisker style='left:{:.2f}%;width:{:.2f}%'></div>",
                                                  percent(bar.low), percent(bar.high - bar.low));
    chart += fmt::format(
        "<span>{}</span><div class=track><div class='bar{}{}' style='width:{:.2f}%'></div>{}</div><span>{}</span>\n",
        escaped(bar.label), bar.isMarked ? " marked" : "", bar.isFaint ? " faint" : "", percent(bar.length), whisker,
        escaped(bar.caption));
  }
  return chart + "</div>\n";
}

std::string tableElement(const Table& table) {
  std::string element = "<div class=wide><table>\n";
  for (const std::vector<std::string>& row : table) {
    element += "<tr>";
    for (const std::string& cell : row)
      element += fmt::format("<{0}>{1}</{0}>", &row == table.data() ? "th" : "td", escaped(cell));
    element += "</tr>\n";
  }
  return element + "</table></div>\n";
}

std::string page(const std::string& title, const std::string& command, const std::string& body) {
  return fmt::format(
      "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n<meta name=viewport content='width=device-width'>\n"
      "<title>{0}</title>\n<style>{1}</style>\n<h1>{0}</h1>\n{2}{3}</html>\n",
      escaped(title), pageStyle, command.empty() ? "" : "<pre class=command>" + escaped(command) + "</pre>\n", body);
}

}  // namespace heddle::detail
