; RUN: %opt --passes=resolve-ptx-calls %s | FileCheck %s

target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"

@format = internal addrspace(1) constant [6 x i8] c"%d %f\00"

declare float @of_source(ptr, float)
declare void @takes_two(i32, i32)
declare i32 @vprintf(i64, i64)

; PTX passes integers, and the callee gets its own types.
; CHECK-LABEL: @k(
; CHECK-DAG: [[POINTER:%.+]] = inttoptr i64 %address to ptr
; CHECK-DAG: [[REAL:%.+]] = bitcast i32 %bits to float
; CHECK: [[RESULT:%.+]] = call float @of_source(ptr [[POINTER]], float [[REAL]])
; CHECK: bitcast float [[RESULT]] to i32
define i32 @k(i64 %address, i32 %bits) #0 {
  %result = call i32 @of_source(i64 %address, i32 %bits)
  ret i32 %result
}

; CHECK-LABEL: @inlines(
; CHECK-NOT: call
; CHECK: mul i32 %x, 2
; CHECK-NOT: call
; CHECK: ret i32
define i32 @inlines(i32 %x) #0 {
  %result = call i32 @twice(i32 %x)
  ret i32 %result
}

define i32 @twice(i32 %x) #0 {
  %result = mul i32 %x, 2
  ret i32 %result
}

; CHECK-LABEL: @passes_too_few(
; CHECK: call void @takes_two(i32 1), !heddle.objection
define void @passes_too_few() #0 {
  call void @takes_two(i32 1)
  ret void
}

; The double lies at its own alignment, and not right after the int.
; CHECK-LABEL: @prints(
; CHECK: add i64 %buffer, 0
; CHECK: [[WHOLE:%.+]] = load i32
; CHECK: add i64 %buffer, 8
; CHECK: [[DOUBLE:%.+]] = load double
; CHECK: @__heddle_print({{.*}}, i32 [[WHOLE]], double [[DOUBLE]])
define void @prints(i64 %buffer) #0 {
  %count = call i32 @vprintf(i64 ptrtoint (ptr addrspace(1) @format to i64), i64 %buffer)
  ret void
}

; CHECK-LABEL: @prints_by_unknown_format(
; CHECK: call i32 @vprintf({{.*}}), !heddle.objection
define void @prints_by_unknown_format(i64 %format, i64 %buffer) #0 {
  %count = call i32 @vprintf(i64 %format, i64 %buffer)
  ret void
}

attributes #0 = { "heddle-ptx" }
