import java.net.URI;
import java.net.http.*;

/** Usage: java Client.java URL [BODY AUTHORIZATION]. Prints the reply's status and body. */
class Client {
    public static void main(String[] args) throws Exception {
        var request = HttpRequest.newBuilder(URI.create(args[0]));
        if (args.length > 1) {
            request.POST(HttpRequest.BodyPublishers.ofString(args[1]));
            request.header("Authorization", args[2]);
        }
        var reply = HttpClient.newHttpClient()
                .send(request.build(), HttpResponse.BodyHandlers.ofString());
        System.out.print(reply.statusCode() + " " + reply.body());
    }
}
