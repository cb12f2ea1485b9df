// The calls that NVRTC and hiprtc share. __RTC(Name) adds the vendor's prefix, and __RTC_CODE(NAME) does so in
// capitals.

// clang-format off
__ENUM(__RTC(Result), __RTC_CODE(SUCCESS), __RTC_CODE(ERROR_OUT_OF_MEMORY), __RTC_CODE(ERROR_PROGRAM_CREATION_FAILURE),
  __RTC_CODE(ERROR_INVALID_INPUT), __RTC_CODE(ERROR_INVALID_PROGRAM), __RTC_CODE(ERROR_INVALID_OPTION),
  __RTC_CODE(ERROR_COMPILATION), __RTC_CODE(ERROR_BUILTIN_OPERATION_FAILURE),
  __RTC_CODE(ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION), __RTC_CODE(ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION),
  __RTC_CODE(ERROR_NAME_EXPRESSION_NOT_VALID), __RTC_CODE(ERROR_INTERNAL_ERROR));
typedef struct __heddle_rtc_program* __RTC(Program);

__LINKAGE const char* __RTC(GetErrorString)(__RTC(Result));
__LINKAGE __RTC(Result) __RTC(Version)(int*, int*);
__LINKAGE __RTC(Result) __RTC(CreateProgram)(__RTC(Program)*, const char*, const char*, int, const char* const*,
  const char* const*);
__LINKAGE __RTC(Result) __RTC(DestroyProgram)(__RTC(Program)*);
__LINKAGE __RTC(Result) __RTC(AddNameExpression)(__RTC(Program), const char*);
__LINKAGE __RTC(Result) __RTC(CompileProgram)(__RTC(Program), int, const char* const*);
__LINKAGE __RTC(Result) __RTC(GetLoweredName)(__RTC(Program), const char*, const char**);
__LINKAGE __RTC(Result) __RTC(GetProgramLogSize)(__RTC(Program), size_t*);
__LINKAGE __RTC(Result) __RTC(GetProgramLog)(__RTC(Program), char*);
// clang-format on
