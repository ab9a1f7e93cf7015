// The flags with which language runtimes name their code, for the recorder to set and for notes to
// recommend.
#pragma once

#define NODE_NAMES_FLAG "--perf-basic-prof-only-functions"
#define NODE_STACKS_FLAG "--interpreted-frames-native-stack"
#define NODE_LINES_FLAG "--perf-prof"
#define JAVA_NAMES_FLAGS "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"
#define JAVA_STACKS_FLAG "-XX:+PreserveFramePointer"
