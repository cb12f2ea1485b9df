; RUN: %opt --passes=guard-recursion %s | FileCheck %s


; CHECK-LABEL: define void @descend(
; CHECK: call void @__heddle_stop(
define void @descend() {
  call void @descend()
  ret void
}

; CHECK-LABEL: define void @k(
; CHECK-NEXT: call void @descend()
define void @k() {
  call void @descend()
  ret void
}
