# An ordinary OpenCL project, which knows nothing of Heddle. docs/guides/opencl-project.md finds its bug.
histogram: main.c
	$(CC) -g main.c -o histogram -l:libOpenCL.so.1
