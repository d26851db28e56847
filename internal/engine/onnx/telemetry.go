package onnx

/*
#ifdef _WIN32
#include <windows.h>
static int optOut(void) { return !SetEnvironmentVariableA("ORT_DISABLE_TELEMETRY", "1"); }
#else
#include <stdlib.h>
static int optOut(void) { return setenv("ORT_DISABLE_TELEMETRY", "1", 1); }
#endif
*/
import "C"

// optOutOfTelemetry must succeed before the library starts, or the makers' builds report to Microsoft.
// It sets the variable where C reads it. Outside Windows, Go's environment and its children's stay as they are.
func optOutOfTelemetry() bool { return C.optOut() == 0 }
