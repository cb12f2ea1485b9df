; RUN: %opt --passes=guard-speculated-loads %s | FileCheck %s

@flag = addrspace(3) global i32 undef

; The condition comes after the load, so it is computed again before it.
; CHECK-LABEL: @k(
; CHECK-NEXT: [[WANTED:%.+]] = icmp eq i32 %id, 0
; CHECK-NEXT: br i1 [[WANTED]], label %[[LOADS:[0-9]+]], label %{{.*}}, !heddle.predicate
; CHECK: [[LOADS]]:
; CHECK-NEXT: %early = load i32
; CHECK: phi i32 [ %early, %[[LOADS]] ], [ 0,
define i32 @k(i32 %id) #0 {
  %early = load i32, ptr addrspace(3) @flag
  %is_first = icmp eq i32 %id, 0
  %result = select i1 %is_first, i32 %early, i32 7
  ret i32 %result
}

; CHECK-LABEL: @always_wants_it(
; CHECK-NEXT: load i32
define i32 @always_wants_it(i1 %is_first) #0 {
  %value = load i32, ptr addrspace(3) @flag
  %chosen = select i1 %is_first, i32 %value, i32 7
  %result = add i32 %chosen, %value
  ret i32 %result
}

; No optimiser reads early through a pointer that may be invalid.
; CHECK-LABEL: @reads_a_buffer(
; CHECK-NEXT: load i32
define i32 @reads_a_buffer(ptr %data, i1 %is_first) #0 {
  %value = load i32, ptr %data
  %result = select i1 %is_first, i32 %value, i32 7
  ret i32 %result
}

; CHECK-LABEL: @is_of_source(
; CHECK-NEXT: load i32
define i32 @is_of_source(i1 %is_first) {
  %value = load i32, ptr addrspace(3) @flag
  %result = select i1 %is_first, i32 %value, i32 7
  ret i32 %result
}

attributes #0 = { "heddle-ptx" }
