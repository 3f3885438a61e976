package server

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/reprise-data/reprise/daemon/internal/engine"
	"github.com/reprise-data/reprise/daemon/internal/service"
	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

var jsonForm = protojson.MarshalOptions{UseProtoNames: true, EmitDefaultValues: true}

// newGateway returns the REST form of the service. It is strict about what it is sent,
// since a misspelt limit that was dropped would replay everything.
func newGateway() *runtime.ServeMux {
	noHeader := func(string) (string, bool) { return "", false } // Authorization is passed on all the same
	return runtime.NewServeMux(
		runtime.WithMarshalerOption(runtime.MIMEWildcard, &strictJSON{runtime.JSONPb{MarshalOptions: jsonForm}}),
		runtime.WithIncomingHeaderMatcher(noHeader),
		runtime.WithOutgoingHeaderMatcher(noHeader),
		runtime.WithDisablePathLengthFallback(),
		runtime.WithErrorHandler(func(_ context.Context, _ *runtime.ServeMux, _ runtime.Marshaler, w http.ResponseWriter, _ *http.Request, err error) {
			writeError(w, err)
		}),
		runtime.WithRoutingErrorHandler(func(_ context.Context, _ *runtime.ServeMux, _ runtime.Marshaler, w http.ResponseWriter, r *http.Request, code int) {
			if code == http.StatusMethodNotAllowed {
				writeError(w, refusal(code, codes.Unimplemented, "this path does not take %.20s; /openapi.json lists the calls", r.Method))
			} else {
				writeError(w, status.Error(codes.NotFound, "there is nothing at this path; /openapi.json lists the calls"))
			}
		}))
}

type strictJSON struct{ runtime.JSONPb }

func (*strictJSON) NewDecoder(r io.Reader) runtime.Decoder {
	return runtime.DecoderFunc(func(v any) error {
		body, err := io.ReadAll(r)
		if body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff"))); err != nil || len(body) == 0 {
			return err
		}
		request, ok := v.(proto.Message)
		if !ok {
			return errors.New("this call takes no JSON body")
		}
		if err := protojson.Unmarshal(body, request); err != nil {
			_, cause, _ := strings.Cut(err.Error(), "proto:")
			return errors.New("the body does not fit this call: " + strings.TrimSpace(cause))
		}
		return nil
	})
}

// requestKey finds the HTTP request behind a call of the gateway's.
type requestKey struct{}

// queryChecks refuse the query parameters that the gateway has dropped.
var queryChecks = []grpc.DialOption{
	grpc.WithUnaryInterceptor(func(ctx context.Context, method string, request, reply any, c *grpc.ClientConn, call grpc.UnaryInvoker, o ...grpc.CallOption) error {
		if err := checkQuery(ctx, method); err != nil {
			return err
		}
		return call(ctx, method, request, reply, c, o...)
	}),
	grpc.WithStreamInterceptor(func(ctx context.Context, d *grpc.StreamDesc, c *grpc.ClientConn, method string, call grpc.Streamer, o ...grpc.CallOption) (grpc.ClientStream, error) {
		if err := checkQuery(ctx, method); err != nil {
			return nil, err
		}
		return call(ctx, d, c, method, o...)
	}),
}

func checkQuery(ctx context.Context, method string) error {
	r := ctx.Value(requestKey{}).(*http.Request)
	switch {
	case r.Method != http.MethodPost && r.ContentLength > 0:
		return status.Errorf(codes.InvalidArgument, "a %s takes no body; put the request in the query", r.Method)
	case r.URL.RawQuery == "":
		return nil
	case r.Method == http.MethodPost:
		return status.Error(codes.InvalidArgument, "a POST takes no query parameters; put the request in its body, as JSON")
	}
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return status.Errorf(codes.InvalidArgument, "the query cannot be read: %v", err)
	}
	call := protoreflect.Name(method[strings.LastIndex(method, "/")+1:])
	fields := pb.File_reprise_v1_service_proto.Services().Get(0).Methods().ByName(call).Input().Fields()
	path, _ := runtime.HTTPPathPattern(ctx)
	var names []string
	for i := range fields.Len() {
		if name := fields.Get(i).TextName(); !strings.Contains(path, "{"+name+"}") {
			names = append(names, name)
			delete(query, name)
			delete(query, fields.Get(i).JSONName())
		}
	}
	for name := range query {
		return status.Error(codes.InvalidArgument, engine.Unknown("query parameter", name, names).Error())
	}
	return nil
}

// refusal is an error for which HTTP has a more exact status than gRPC.
func refusal(httpStatus int, code codes.Code, format string, args ...any) error {
	return &runtime.HTTPStatusError{HTTPStatus: httpStatus, Err: status.Errorf(code, format, args...)}
}

func writeError(w http.ResponseWriter, err error) {
	exact, isExact := errors.AsType[*runtime.HTTPStatusError](err)
	if isExact {
		err = exact.Err
	}
	failure := status.Convert(service.StatusOf(err))
	code := runtime.HTTPStatusFromCode(failure.Code())
	if isExact {
		code = exact.HTTPStatus
	}
	switch code {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	}
	reply := failure.Proto()
	reply.Message = strings.ToValidUTF8(reply.Message, "\ufffd")
	if err := writeJSON(w, code, reply); err != nil {
		http.Error(w, reply.Message, code)
	}
}

func writeJSON(w http.ResponseWriter, code int, reply proto.Message) error {
	text, err := jsonForm.Marshal(reply)
	if err != nil {
		return err
	}
	w.Header()["Content-Type"] = jsonType
	w.Header().Set("Content-Length", strconv.Itoa(len(text)+1))
	w.WriteHeader(code)
	_, _ = w.Write(append(text, '\n')) // a client that has gone needs no more
	return nil
}
