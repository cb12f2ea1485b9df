#include "support/kernel_run.hpp"

#include "support/scratch.hpp"
#include "workload.hpp"

namespace heddle::test {
namespace {

KernelRun runFile(const std::string& name, const std::string& source, cli::LaunchOptions& options) {
  options.file = writeSharedScratch(name, source);
  return run(options);
}

}  // namespace

std::map<std::string, std::string> KernelRun::digests() const {
  std::map<std::string, std::string> digests;
  for (const auto& [name, array] : outputs) digests[name] = array.elements().digest();
  return digests;
}

std::string KernelRun::report() const {
  std::string text;
  for (const Finding& finding : findings) text += toString(finding);
  return text;
}

KernelRun run(const cli::LaunchOptions& options) {
  KernelRun result;
  cli::Workload workload(options, cli::devicesOf(options).front(), [&](std::string_view log) { result.log += log; });
  for (const cli::NamedBuffer& buffer : workload.buffers()) result.inputs[buffer.name] = workload.fetch(buffer);
  const Outcome outcome = workload.run([&](std::string_view text) { result.printed += text; });
  result.findings = outcome.findings;
  result.engine = outcome.engine;
  for (const cli::NamedBuffer& buffer : workload.buffers()) result.outputs[buffer.name] = workload.fetch(buffer);
  for (const std::string& name : options.dumps) result.outputs[name] = workload.fetch(workload.find(name));
  return result;
}

KernelRun runOpenCl(const std::string& source, cli::LaunchOptions options) { return runFile("k.cl", source, options); }
KernelRun runCuda(const std::string& source, cli::LaunchOptions options) { return runFile("k.cu", source, options); }
KernelRun runHip(const std::string& source, cli::LaunchOptions options) { return runFile("k.hip", source, options); }

std::string refusalOf(const std::function<void()>& attempt) {
  try {
    attempt();
  } catch (const Error& refusal) {
    return refusal.what();
  }
  return "";
}

testing::Matcher<Finding> isFinding(FindingKind kind, unsigned line, Severity severity) {
  using testing::Field;
  return testing::AllOf(Field("kind", &Finding::kind, kind), Field("severity", &Finding::severity, severity),
                        Field("sites", &Finding::sites, testing::Contains(Field("line", &FindingSite::line, line))));
}

testing::Matcher<std::string> mentions(const std::vector<std::string>& parts) {
  std::vector<testing::Matcher<std::string>> each;
  each.reserve(parts.size());
  for (const std::string& part : parts) each.emplace_back(testing::HasSubstr(part));
  return testing::AllOfArray(each);
}

}  // namespace heddle::test
