; RUN: %opt --passes=recover-pointers %s | FileCheck %s

target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"

; The base of an address becomes a pointer. A scaled index stays a number, and the scale moves into the step.
; CHECK-LABEL: define void @k(ptr %data, i64 %index)
; CHECK: [[ELEMENT:%.+]] = getelementptr [4 x i8], ptr %data, i64 %index
; CHECK: store i32 1, ptr [[ELEMENT]]
define void @k(i64 %data, i64 %index) #0 {
  %bytes = shl i64 %index, 2
  %address = add i64 %data, %bytes
  %element = inttoptr i64 %address to ptr
  store i32 1, ptr %element
  ret void
}

; CHECK-LABEL: define void @follows_a_table(ptr %table)
; CHECK: %row = load ptr, ptr %table
; CHECK: store i32 1, ptr %row
define void @follows_a_table(i64 %table) #0 {
  %entry = inttoptr i64 %table to ptr
  %row = load i64, ptr %entry
  %element = inttoptr i64 %row to ptr
  store i32 1, ptr %element
  ret void
}

; Either operand may be the base, so neither is taken for it.
; CHECK-LABEL: define void @has_a_base_in_doubt(i64 %first, i64 %second)
; CHECK: inttoptr i64 %address to ptr
define void @has_a_base_in_doubt(i64 %first, i64 %second) #0 {
  %address = add i64 %first, %second
  %element = inttoptr i64 %address to ptr
  store i32 1, ptr %element
  ret void
}

attributes #0 = { "heddle-ptx" }

!nvvm.annotations = !{!0, !1, !2}
!0 = !{ptr @k, !"kernel", i32 1}
!1 = !{ptr @follows_a_table, !"kernel", i32 1}
!2 = !{ptr @has_a_base_in_doubt, !"kernel", i32 1}
