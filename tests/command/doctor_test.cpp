// What helps a user to set Heddle up: the doctor, the man page and the completions.

#include "support/command.hpp"
#include "support/scratch.hpp"

namespace heddle::test {
namespace {

using testing::HasSubstr;

TEST(Doctor, FailsOnlyIfKernelsCannotRun) {
  const CommandResult whole = shell("heddle doctor");
  EXPECT_EQ(whole.status, 0) << whole.out;
  EXPECT_THAT(whole.out, HasSubstr("found    CUDA and HIP kernels\nfound    Thrust"));

  const CommandResult withoutGdb =
      shell("mkdir bin && ln -s $(command -v ld) bin && PATH=$PWD/bin " HEDDLE_COMMAND " doctor");
  EXPECT_EQ(withoutGdb.status, 0) << withoutGdb.out;
  EXPECT_THAT(withoutGdb.out, HasSubstr("help: apt install gdb"));

  const CommandResult withoutLinker = shell("PATH=$PWD " HEDDLE_COMMAND " doctor");
  EXPECT_EQ(withoutLinker.status, 1);
  EXPECT_THAT(withoutLinker.out, HasSubstr("help: apt install binutils"));
}

TEST(Completion, OffersTheVerbsAndEachOnesOptions) {
  writeScratch("complete", R"sh(eval "$(heddle completion)"
    COMP_WORDS=(heddle "$@") COMP_CWORD=$#
    _heddle
    echo "${COMPREPLY[*]}")sh");
  EXPECT_EQ(shell("bash complete an").out, "analyze\n");
  EXPECT_EQ(shell("bash complete bench k.cl --sw").out, "--sweep\n");
  EXPECT_EQ(shell("bash complete check k.cl --sw").out, "\n");
  EXPECT_EQ(shell("bash complete exec -- ./app --ch").out, "\n");
}

TEST(ManPage, HasEachVerbWithItsOptions) {
  const std::string page = shell("heddle man").out;
  EXPECT_THAT(page, testing::StartsWith(".TH HEDDLE 1"));
  EXPECT_THAT(page.substr(page.find(".SS heddle bench")), HasSubstr(".TP\n\\&\\-\\-cold\\-cache"));
}

}  // namespace
}  // namespace heddle::test
