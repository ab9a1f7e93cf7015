// The code of every note. Scripts act on them and archives store them, so none ever changes;
// docs/json.md says what each means. They are strings because an archive that a later release made
// may bring others.
#pragma once

// The recording
#define NOTE_TRUNCATED_FILE "truncated-file"
#define NOTE_DAMAGED_FILE "damaged-file"
#define NOTE_LATER_VERSION "later-version"
#define NOTE_LOST_SAMPLES "lost-samples"
#define NOTE_THROTTLED "throttled"
#define NOTE_ABSURD_PERIOD "absurd-period"
#define NOTE_UNSAMPLED_TIME "unsampled-time"
#define NOTE_SIZE_LIMIT "size-limit"
#define NOTE_FEW_SAMPLES "few-samples"
#define NOTE_IDLE_THREADS "idle-threads"

// The request
#define NOTE_NO_SAMPLES "no-samples"
#define NOTE_MISSING_FIELD "missing-field"
#define NOTE_UNUSED_INPUT "unused-input"
#define NOTE_REPEATED_INPUT "repeated-input"
#define NOTE_NO_MATCH "no-match"
#define NOTE_LEFT_OUT "left-out"

// Binaries
#define NOTE_MISSING_BINARY "missing-binary"
#define NOTE_BUILD_ID_MISMATCH "build-id-mismatch"
#define NOTE_UNNAMED_CODE "unnamed-code"
#define NOTE_FOLDED_FUNCTIONS "folded-functions"
#define NOTE_COPIED_TEXT "copied-text"
#define NOTE_INFERRED_ADDRESS "inferred-address"
#define NOTE_UNPLACED_PROGRAM "unplaced-program"
#define NOTE_NO_DISASSEMBLER "no-disassembler"
#define NOTE_LARGE_FUNCTION "large-function"
#define NOTE_NO_DEBUGINFOD "no-debuginfod"

// Debug information and source
#define NOTE_NO_DEBUG_INFO "no-debug-info"
#define NOTE_MISSING_DEBUG_FILE "missing-debug-file"
#define NOTE_DAMAGED_DEBUG_INFO "damaged-debug-info"
#define NOTE_MISSING_SOURCE "missing-source"
#define NOTE_STALE_SOURCE "stale-source"
#define NOTE_GUESSED_SOURCE "guessed-source"
#define NOTE_SOURCE_INCLUDED "source-included"
#define NOTE_SOURCE_LEFT_OUT "source-left-out"

// Stacks
#define NOTE_NO_STACKS "no-stacks"
#define NOTE_CUT_STACKS "cut-stacks"
#define NOTE_MISSING_CALLERS "missing-callers"
#define NOTE_DOUBTFUL_FOCUS "doubtful-focus"

// Branches and traces
#define NOTE_NO_BRANCHES "no-branches"
#define NOTE_UNCOUNTED_CODE "uncounted-code"
#define NOTE_TRACE_GAP "trace-gap"
#define NOTE_AMBIGUOUS_STACK "ambiguous-stack"
#define NOTE_UNLISTED_TRACE "unlisted-trace"
#define NOTE_UNDECODED_TRACE "undecoded-trace"

// Generated code
#define NOTE_MISSING_JIT "missing-jit"
#define NOTE_UNTRUSTED_JIT "untrusted-jit"
#define NOTE_UNUSED_JIT "unused-jit"
#define NOTE_AMBIGUOUS_JIT "ambiguous-jit"
#define NOTE_MISSING_CODE "missing-code"
#define NOTE_UNSAVED_CODE "unsaved-code"
#define NOTE_CHANGED_CODE "changed-code"
#define NOTE_UNCHECKED_CODE "unchecked-code"
#define NOTE_MOVED_CODE "moved-code"

// Causes
#define NOTE_NO_REGISTERS "no-registers"
#define NOTE_NO_OPERANDS "no-operands"

// Comparisons
#define NOTE_SINGLE_RUN "single-run"
#define NOTE_SAME_BUILD "same-build"
#define NOTE_TIME_LIMIT "time-limit"
#define NOTE_ONE_SIDED_LISTING "one-sided-listing"

// LLVM profiles
#define NOTE_SKIPPED_PROFILE "skipped-profile"
#define NOTE_SATURATED_COUNT "saturated-count"
#define NOTE_UNCERTAIN_VERSION "uncertain-version"
#define NOTE_NO_TARGETS "no-targets"
#define NOTE_UNKNOWN_TARGET "unknown-target"
#define NOTE_AMBIGUOUS_TARGET "ambiguous-target"
#define NOTE_UNPLACED_SITES "unplaced-sites"
