; RUN: %opt --passes=select-root,retarget,add-fast-checks,define-results %s | FileCheck %s --check-prefix=FAST
; RUN: %opt --passes=select-root,retarget,add-full-checks,define-results %s | FileCheck %s --check-prefix=FULL

; `inbounds` is dropped, since the kernel goes on after a stray index.

; The fast checks are in line: a test of the bounds and a stamp before the store, and a new stamp after the barrier.
; FAST: %element = getelementptr i32,
; FAST: icmp uge i64
; FAST: call void @__heddle_bail_out_if(
; FAST: call void @__heddle_stamp_global(
; FAST-NEXT: store i32 1, ptr addrspace(1) %element
; FAST: call void @__heddle_bail_out_if(
; FAST: call void @__heddle_barrier(i32 2)

; The full checker's service gives the address to use, so that it can turn a stray store aside.
; FULL: %element = getelementptr i32,
; FULL: [[ASKED:%.+]] = addrspacecast ptr addrspace(1) %element to ptr
; FULL: [[GIVEN:%.+]] = call ptr %{{.+}}, ptr [[ASKED]],
; FULL-NEXT: store i32 1, ptr [[GIVEN]]

declare void @__heddle_barrier(i32)

define void @k(ptr addrspace(1) %data, i64 %index) {
  %element = getelementptr inbounds i32, ptr addrspace(1) %data, i64 %index
  store i32 1, ptr addrspace(1) %element
  call void @__heddle_barrier(i32 2)
  ret void
}
