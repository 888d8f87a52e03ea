package remotes

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"syscall"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/aws/smithy-go"
	"github.com/rclone/rclone/fs"
	"google.golang.org/api/googleapi"

	"github.com/datamirror/datamirror/mirror"
)

// translate turns a backend's error into one of the engine's, with no credential in its text.
func (r *Remote) translate(err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, context.Canceled) {
		return context.Canceled
	}
	status, text := describe(err)
	text = r.scrubber.Scrub(text)
	timeout, _ := errors.AsType[net.Error](err)
	_, unconnected := errors.AsType[*net.OpError](err)
	switch {
	case status == http.StatusNotFound, isAny(err, fs.ErrorObjectNotFound, fs.ErrorDirNotFound, fs.ErrorIsDir, fs.ErrorNotAFile, fs.ErrorIsFile),
		// With another backend, a missing file may be a key or a certificate on this machine.
		r.localRoot != "" && isAny(err, os.ErrNotExist, syscall.ENOTDIR):
		return mirror.ErrAbsent
	case status == http.StatusForbidden, status == http.StatusUnauthorized, isAny(err, os.ErrPermission, fs.ErrorPermissionDenied),
		strings.Contains(text, "unable to authenticate"):
		return fmt.Errorf("%w: %s", mirror.ErrDenied, text)
	case status == 0 && (unconnected && !errors.Is(err, syscall.ECONNRESET) || timeout != nil && timeout.Timeout()):
		return fmt.Errorf("%w: %s", mirror.ErrUnreachable, text)
	}
	return errors.New(text)
}

func isAny(err error, targets ...error) bool {
	for _, target := range targets {
		if errors.Is(err, target) {
			return true
		}
	}
	return false
}

// describe returns the HTTP status, if any, and the cause without the SDK's request ids and dumps.
func describe(err error) (status int, text string) {
	if azure, ok := errors.AsType[*azcore.ResponseError](err); ok {
		return azure.StatusCode, fmt.Sprintf("HTTP %d %s", azure.StatusCode, azure.ErrorCode)
	}
	if google, ok := errors.AsType[*googleapi.Error](err); ok {
		return google.Code, fmt.Sprintf("HTTP %d %s", google.Code, google.Message)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return 0, failed.Err.Error()
	}
	var answer interface{ HTTPStatusCode() int }
	if aws, ok := errors.AsType[smithy.APIError](err); ok && errors.As(err, &answer) {
		return answer.HTTPStatusCode(), fmt.Sprintf("HTTP %d %s: %s", answer.HTTPStatusCode(), aws.ErrorCode(), aws.ErrorMessage())
	}
	return 0, err.Error()
}
